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
