-- An index of apps by time, for lists that start at the newest. It has the minute of each app's
-- submission and of its first event, among others that a later merge makes irrelevant.
CREATE TABLE IF NOT EXISTS app_minutes
(
    minute  DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    app_id  String CODEC(ZSTD(1)),
    cluster LowCardinality(String)
)
ENGINE = ReplacingMergeTree
ORDER BY (minute, app_id, cluster)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS app_minutes_from_facts TO app_minutes AS
WITH toUnixTimestamp64Milli(assumeNotNull(coalesce(submitted_at, first_seen_at))) AS ms
SELECT fromUnixTimestamp64Milli(ms - ms % 60000, 'UTC') AS minute, app_id, cluster
FROM app_facts
WHERE submitted_at IS NOT NULL OR first_seen_at IS NOT NULL;
