-- One row for each time an RM became active.
CREATE TABLE IF NOT EXISTS activation_facts
(
    cluster        LowCardinality(String),
    activated_at   DateTime64(3, 'UTC'),
    announced_apps SimpleAggregateFunction(max, Nullable(UInt32)),
    recovered_apps SimpleAggregateFunction(groupUniqArrayArray, Array(UInt64))
)
ENGINE = AggregatingMergeTree
ORDER BY (cluster, activated_at)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS activation_facts_from_feed TO activation_facts AS
WITH
    type = 'yarntrail.rm.activated.v1' AS announces,
    parseDateTime64BestEffortOrNull(JSONExtractString(data, 'activated_at'), 3, 'UTC') AS recovered_by
SELECT
    cluster,
    ifNull(recovered_by, time) AS activated_at,
    if(announces, JSONExtract(data, 'recovered_apps', 'UInt32'), NULL) AS announced_apps,
    if(announces, [], [cityHash64(app_id)]) AS recovered_apps
FROM event_feed
WHERE origin = 'rm' AND type IN ('yarntrail.rm.activated.v1', 'yarntrail.app.recovered.v1')
    AND (announces OR recovered_by IS NOT NULL);

-- An activation counts only once all its recoveries have arrived, which may take other partitions
-- a while. Until then, the apps that it recovered would read as abandoned.
CREATE VIEW IF NOT EXISTS cluster_activations AS
SELECT cluster, arraySort(groupArray(activated_at)) AS activations
FROM activation_facts FINAL
WHERE length(recovered_apps) >= announced_apps
GROUP BY cluster;

CREATE VIEW IF NOT EXISTS node_events
(
    node           String                 COMMENT 'Node id, host:port. The port can change when the NodeManager restarts.',
    host           String                 COMMENT 'The node id without its port.',
    cluster        LowCardinality(String) COMMENT 'Name of the cluster.',
    time           DateTime64(3, 'UTC')   COMMENT 'When it happened.',
    kind           String                 COMMENT 'registered, or changed for a change of state.',
    state          Nullable(String)       COMMENT 'New state, such as RUNNING, UNHEALTHY or LOST.',
    previous_state Nullable(String)       COMMENT 'State before the change.',
    health_report  Nullable(String)       COMMENT 'What the node said was wrong with it.',
    memory_mb      Nullable(UInt32)       COMMENT 'Memory that the node offers to containers.',
    vcores         Nullable(UInt32)       COMMENT 'Virtual cores that the node offers to containers.',
    source         String                 COMMENT 'Source of the event behind this row.',
    event_id       String                 COMMENT 'Id of the event behind this row.'
) AS
SELECT
    subject AS node,
    replaceRegexpOne(subject, ':[0-9]+$', '') AS host,
    cluster,
    time,
    if(type = 'yarntrail.node.registered.v1', 'registered', 'changed') AS kind,
    nullIf(JSONExtractString(data, 'state'), '') AS state,
    nullIf(JSONExtractString(data, 'previous_state'), '') AS previous_state,
    nullIf(JSONExtractString(data, 'health_report'), '') AS health_report,
    JSONExtract(data, 'memory_mb', 'Nullable(UInt32)') AS memory_mb,
    JSONExtract(data, 'vcores', 'Nullable(UInt32)') AS vcores,
    source,
    id AS event_id
FROM events
WHERE app_id = '' AND type IN ('yarntrail.node.registered.v1', 'yarntrail.node.changed.v1');

CREATE VIEW IF NOT EXISTS nodes
(
    id            String                         COMMENT 'Node id, host:port.',
    host          String                         COMMENT 'The node id without its port.',
    cluster       LowCardinality(String)         COMMENT 'Name of the cluster.',
    state         Nullable(String)               COMMENT 'Latest state. Null if the node was in service and an RM that became active since has not heard from it.',
    state_since   Nullable(DateTime64(3, 'UTC')) COMMENT 'When the node entered that state.',
    health_report Nullable(String)               COMMENT 'What the node said was wrong with it, while that state lasts.',
    memory_mb     Nullable(UInt32)               COMMENT 'Memory that the node offers to containers.',
    vcores        Nullable(UInt32)               COMMENT 'Virtual cores that the node offers to containers.',
    first_seen_at DateTime64(3, 'UTC')           COMMENT 'Time of the first event about the node.',
    last_seen_at  DateTime64(3, 'UTC')           COMMENT 'Time of the last event about the node.'
) AS
WITH change.2 IN ('NEW', 'RUNNING', 'UNHEALTHY', 'DECOMMISSIONING') AND activations[-1] > change.1 AS outdated
SELECT
    node AS id,
    host,
    n.cluster AS cluster,
    if(outdated, NULL, change.2) AS state,
    if(state IS NULL, NULL, change.1) AS state_since,
    if(state IS NULL, NULL, change.3) AS health_report,
    size.1 AS memory_mb,
    size.2 AS vcores,
    first_seen_at,
    last_seen_at
FROM
(
    WITH (endsWith(source, '/rm'), time, ifNull(previous_state, '') != 'NEW', event_id) AS precedence
    SELECT
        node, host, cluster,
        argMaxIf((time, state, health_report), precedence, state IS NOT NULL) AS change,
        argMaxIf((memory_mb, vcores), precedence, memory_mb IS NOT NULL) AS size,
        min(time) AS first_seen_at,
        max(time) AS last_seen_at
    FROM node_events
    GROUP BY node, host, cluster
) AS n
LEFT JOIN cluster_activations AS c ON c.cluster = n.cluster;
