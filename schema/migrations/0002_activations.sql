-- The instants at which the record of a cluster's RMs breaks: one became active, or a stretch of its log is missing.
CREATE TABLE IF NOT EXISTS activation_facts
(
    cluster        LowCardinality(String),
    activated_at   DateTime64(3, 'UTC'),
    is_gap         Bool,
    announced_apps SimpleAggregateFunction(max, Nullable(UInt32)),
    recovered_apps SimpleAggregateFunction(groupUniqArrayArray, Array(UInt64))
)
ENGINE = AggregatingMergeTree
ORDER BY (cluster, activated_at, is_gap)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS activation_facts_from_feed TO activation_facts AS
WITH
    type = 'yarntrail.app.recovered.v1' AS recovers,
    parseDateTime64BestEffortOrNull(JSONExtractString(data, if(is_gap, 'until', 'activated_at')), 3, 'UTC') AS named_time
SELECT
    cluster,
    ifNull(named_time, time) AS activated_at,
    type = 'yarntrail.gap.found.v1' AS is_gap,
    if(recovers, NULL, JSONExtract(data, 'recovered_apps', 'UInt32')) AS announced_apps,
    if(recovers, [cityHash64(app_id)], []) AS recovered_apps
FROM event_feed
WHERE origin = 'rm' AND type IN ('yarntrail.rm.activated.v1', 'yarntrail.app.recovered.v1', 'yarntrail.gap.found.v1')
    AND (NOT recovers OR named_time IS NOT NULL) AND (NOT is_gap OR JSONExtractString(data, 'kind') = 'log_lost');

-- An activation counts only once all its recoveries have arrived, which may take other partitions
-- a while. Until then, the apps that it recovered would read as abandoned.
CREATE VIEW IF NOT EXISTS cluster_activations AS
SELECT
    cluster,
    arraySort(groupArrayIf(activated_at, NOT is_gap)) AS activations,
    arraySort(groupArrayIf(activated_at, is_gap)) AS gap_ends
FROM
(
    -- FINAL would not merge the recoveries of several shards.
    SELECT cluster, activated_at, is_gap FROM activation_facts
    GROUP BY cluster, activated_at, is_gap
    HAVING length(groupUniqArrayArray(recovered_apps)) >= max(announced_apps)
)
GROUP BY cluster;
