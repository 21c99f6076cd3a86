-- What is known of each app, in one row per rank of witness. A higher rank wins on reading.
-- An expired row hides its app while retention deletes it, and its moved_at names the round of deletions.
CREATE TABLE IF NOT EXISTS app_facts
(
    app_id                   String CODEC(ZSTD(1)),
    cluster                  LowCardinality(String),
    rank                     Enum8('other' = 0, 'log' = 1, 'described' = 2, 'moved' = 3, 'replayed' = 4, 'summary' = 5, 'expired' = 6),
    moved_at                 DateTime64(3, 'UTC'),

    name                     SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    user                     SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    queue                    SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    app_type                 SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    tags_json                SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    -- Only states that can recur carry their time, so that a late ACCEPTED does not beat RUNNING.
    progress                 SimpleAggregateFunction(max, Tuple(Int64, UInt8)) CODEC(ZSTD(1)),
    end_state                SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    final_status             SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    diagnostics              SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    tracking_url             SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    submitted_at             SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    started_at               SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    finished_at              SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    max_attempts             SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    validity_interval_ms     SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),
    memory_seconds           SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),
    vcore_seconds            SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),
    preempted_memory_seconds SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),
    preempted_vcore_seconds  SimpleAggregateFunction(max, Nullable(UInt64)) CODEC(ZSTD(1)),

    first_seen_at            SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    last_seen_at             SimpleAggregateFunction(max, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    rm_last_seen_at          SimpleAggregateFunction(max, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    nm_seen                  SimpleAggregateFunction(max, UInt8),
    end_seen                 SimpleAggregateFunction(max, UInt8),
    -- Only retention reads this: more of an app's events may be on their way.
    arrived_at               SimpleAggregateFunction(max, DateTime('UTC')) CODEC(ZSTD(1))
)
ENGINE = AggregatingMergeTree
PRIMARY KEY (length(app_id), app_id)
ORDER BY (length(app_id), app_id, cluster, rank, moved_at)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1;

-- The apps that retention has removed, so that it knows what a late event brings back of one.
CREATE TABLE IF NOT EXISTS expired_apps
(
    app_id  String CODEC(ZSTD(1)),
    cluster LowCardinality(String)
)
ENGINE = ReplacingMergeTree
ORDER BY (length(app_id), app_id, cluster);

CREATE MATERIALIZED VIEW IF NOT EXISTS app_facts_from_feed TO app_facts AS
WITH
    JSONExtract(data, 'Tuple(name String, user String, queue String, type String, state String, final_status String,
        diagnostics String, tracking_url String, submitted_at String, finished_at String, activated_at String,
        replayed Bool, max_attempts Nullable(UInt32), validity_interval_ms Nullable(UInt64),
        memory_seconds Nullable(UInt64), vcore_seconds Nullable(UInt64),
        preempted_memory_seconds Nullable(UInt64), preempted_vcore_seconds Nullable(UInt64))') AS d,
    splitByChar('.', type)[3] AS fact,
    -- The RM's list of apps shows a live state, but not since when. The publisher puts it in the id.
    -- After a gap it confirms the state at the event's time, less the 30 s for which the RM may cache its list.
    splitByChar('/', id)[3] = 'confirmed' AS confirmed,
    if(confirmed OR splitByChar('/', id)[3] = 'listed', indexOf(['SUBMITTED', 'ACCEPTED', 'RUNNING'], splitByChar('/', id)[4]), 0) AS listed_stage,
    toUnixTimestamp64Milli(time) AS ms
SELECT
    app_id,
    cluster,
    multiIf(origin != 'rm', 'other', fact = 'summarized', if(d.replayed, 'replayed', 'summary'),
        fact IN ('described', 'moved'), fact, 'log') AS rank,
    if(fact = 'moved', time, toDateTime64(0, 3, 'UTC')) AS moved_at,
    nullIf(d.name, '') AS name,
    nullIf(d.user, '') AS user,
    nullIf(d.queue, '') AS queue,
    nullIf(d.type, '') AS app_type,
    if(JSONType(data, 'tags') = 'Array', JSONExtractRaw(data, 'tags'), NULL) AS tags_json,
    multiIf(fact = 'submitted', (0, 1), fact = 'accepted', (0, 2), fact IN ('retrying', 'recovered'), (ms, 2),
        fact = 'running', (ms, 3), (if(confirmed AND listed_stage > 1, ms - 30000, 0), toUInt8(listed_stage))) AS progress,
    nullIf(d.state, '') AS end_state,
    nullIf(d.final_status, '') AS final_status,
    nullIf(d.diagnostics, '') AS diagnostics,
    nullIf(d.tracking_url, '') AS tracking_url,
    coalesce(parseDateTime64BestEffortOrNull(d.submitted_at, 3, 'UTC'), if(fact = 'submitted', time, NULL)) AS submitted_at,
    if(fact = 'running', time, NULL) AS started_at,
    coalesce(parseDateTime64BestEffortOrNull(d.finished_at, 3, 'UTC'), if(fact = 'finished', time, NULL)) AS finished_at,
    d.max_attempts AS max_attempts,
    d.validity_interval_ms AS validity_interval_ms,
    d.memory_seconds AS memory_seconds,
    d.vcore_seconds AS vcore_seconds,
    d.preempted_memory_seconds AS preempted_memory_seconds,
    d.preempted_vcore_seconds AS preempted_vcore_seconds,
    -- Log times can step back, to before the activation that recovered the app.
    if(origin = 'rm', parseDateTime64BestEffortOrNull(d.activated_at, 3, 'UTC'), NULL) AS rm_last_seen_at
FROM event_feed
WHERE type IN ('yarntrail.app.submitted.v1', 'yarntrail.app.accepted.v1', 'yarntrail.app.running.v1',
    'yarntrail.app.retrying.v1', 'yarntrail.app.recovered.v1', 'yarntrail.app.moved.v1', 'yarntrail.app.described.v1',
    'yarntrail.app.finished.v1', 'yarntrail.app.summarized.v1');

-- Any event about an app makes it exist, except a node's report of what the RM has forgotten.
CREATE MATERIALIZED VIEW IF NOT EXISTS app_sightings_from_feed TO app_facts AS
SELECT
    app_id,
    cluster,
    'other' AS rank,
    min(time) AS first_seen_at,
    max(time) AS last_seen_at,
    -- The publisher closes its books on a stopped RM as late as the next one starts. That is no word from an RM.
    maxIfOrNull(time, origin = 'rm' AND type NOT IN ('yarntrail.container.orphaned.v1', 'yarntrail.attempt.tallied.v1')) AS rm_last_seen_at,
    max(origin = 'nm') AS nm_seen,
    max(origin = 'rm' AND type IN ('yarntrail.app.finished.v1', 'yarntrail.app.summarized.v1')) AS end_seen,
    now('UTC') AS arrived_at
FROM event_feed
WHERE app_id != '' AND type != 'yarntrail.container.reported.v1'
GROUP BY app_id, cluster;

CREATE VIEW IF NOT EXISTS merged_apps AS
WITH
    end_state IS NULL AND finished_at IS NULL AND rm_last_seen_at IS NOT NULL AS left_open,
    arrayFirstOrNull(at -> at > assumeNotNull(rm_last_seen_at), c.activations) AS dropped_at,
    arrayFirstOrNull(at -> at > assumeNotNull(rm_last_seen_at), c.gap_ends) AS gap_end
SELECT
    a.* EXCEPT (app_id, cluster),
    a.app_id AS app_id,
    a.cluster AS cluster,
    c.activations[-1] AS last_activation,
    -- It may have ended in a missing stretch of the log, and is then neither running nor abandoned.
    left_open AND gap_end IS NOT NULL AND ifNull(gap_end <= dropped_at, true) AS lost_track,
    if(left_open AND NOT lost_track, dropped_at, NULL) AS abandoned_at,
    end_state IS NOT NULL OR finished_at IS NOT NULL OR (left_open AND dropped_at IS NOT NULL) AS ended
FROM
(
    -- FINAL leaves one row per rank, and argMax passes over those that lack the value.
    -- Only the RM can end an app that it tracks.
    WITH (f.rank, f.moved_at) AS precedence, max(f.rank != 'other') AS rm_tracks
    SELECT
        app_id,
        cluster,
        argMax(f.name, precedence) AS name,
        argMax(f.user, precedence) AS user,
        argMax(f.queue, precedence) AS queue,
        argMax(f.app_type, precedence) AS app_type,
        argMax(f.tags_json, precedence) AS tags_json,
        if(rm_tracks, argMaxIf(f.end_state, precedence, f.rank != 'other'), argMax(f.end_state, precedence)) AS end_state,
        if(rm_tracks, argMaxIf(f.final_status, precedence, f.rank != 'other'), argMax(f.final_status, precedence)) AS final_status,
        argMax(f.diagnostics, precedence) AS diagnostics,
        argMax(f.tracking_url, precedence) AS tracking_url,
        argMax(f.submitted_at, precedence) AS submitted_at,
        argMax(f.started_at, precedence) AS started_at,
        if(rm_tracks, argMaxIf(f.finished_at, precedence, f.rank != 'other'), argMax(f.finished_at, precedence)) AS finished_at,
        argMax(f.max_attempts, precedence) AS max_attempts,
        argMax(f.validity_interval_ms, precedence) AS validity_interval_ms,
        argMax(f.memory_seconds, precedence) AS memory_seconds,
        argMax(f.vcore_seconds, precedence) AS vcore_seconds,
        argMax(f.preempted_memory_seconds, precedence) AS preempted_memory_seconds,
        argMax(f.preempted_vcore_seconds, precedence) AS preempted_vcore_seconds,
        argMaxIf(f.progress.2, (f.rank != 'other', f.progress), f.progress.2 > 0) AS stage,
        max(f.rank IN ('replayed', 'summary')) AS summarized,
        max(f.rank = 'expired') AS expired,
        assumeNotNull(min(f.first_seen_at)) AS first_seen_at,
        assumeNotNull(max(f.last_seen_at)) AS last_seen_at,
        max(f.rm_last_seen_at) AS rm_last_seen_at,
        max(f.arrived_at) AS arrived_at,
        max(f.nm_seen) AS nm_seen
    FROM app_facts AS f FINAL
    GROUP BY app_id, cluster
    HAVING count(f.first_seen_at) > 0
) AS a
LEFT JOIN cluster_activations AS c ON c.cluster = a.cluster;
