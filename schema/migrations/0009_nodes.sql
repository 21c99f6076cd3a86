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
-- As app_id = '' it would be rewritten into a form that the index cannot use.
WHERE app_id < 'a' AND type IN ('yarntrail.node.registered.v1', 'yarntrail.node.changed.v1');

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
    publisher     String                         COMMENT 'Status of its publisher: live, silent, stopped or none.',
    first_seen_at DateTime64(3, 'UTC')           COMMENT 'Time of the first event about the node.',
    last_seen_at  DateTime64(3, 'UTC')           COMMENT 'Time of the last event about the node.'
) AS
WITH change.2 IN ('NEW', 'RUNNING', 'UNHEALTHY', 'DECOMMISSIONING') AND activations[-1] > change.1 AS outdated
SELECT
    node AS id,
    n.host AS host,
    n.cluster AS cluster,
    if(outdated, NULL, change.2) AS state,
    if(state IS NULL, NULL, change.1) AS state_since,
    if(state IS NULL, NULL, change.3) AS health_report,
    size.1 AS memory_mb,
    size.2 AS vcores,
    -- A host can have several nodes, and a publisher may not know the id of its own.
    ifNull(arrayFirstOrNull((status, its_node) -> its_node = n.node OR its_node = '', p.statuses, p.nodes), 'none') AS publisher,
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
LEFT JOIN cluster_activations AS c ON c.cluster = n.cluster
LEFT JOIN
(
    SELECT cluster, node_host, arraySort(groupArray((status, ifNull(node, '')))) AS best_first, best_first.1 AS statuses, best_first.2 AS nodes
    FROM (SELECT *, ifNull(replaceRegexpOne(node, ':[0-9]+$', ''), host) AS node_host FROM publishers WHERE daemon = 'nm')
    GROUP BY cluster, node_host
) AS p ON p.cluster = n.cluster AND p.node_host = n.host;
