-- The instants at which an attempt's reason for waiting can change.
CREATE TABLE IF NOT EXISTS wait_facts
(
    app_id     String CODEC(ZSTD(1)),
    cluster    LowCardinality(String),
    attempt_id String CODEC(ZSTD(1)),
    time       DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    step       Enum8('created' = 1, 'recovered' = 2, 'observed' = 3, 'lifted' = 4, 'assigned' = 5, 'over' = 6),
    from_rm    Bool,
    data       String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
PRIMARY KEY (length(app_id), app_id)
ORDER BY (length(app_id), app_id, cluster, attempt_id, time, step, from_rm, data)
SETTINGS index_granularity = 512, fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS wait_facts_from_feed TO wait_facts AS
WITH map('yarntrail.attempt.created.v1', 'created', 'yarntrail.attempt.recovered.v1', 'recovered',
    'yarntrail.wait.started.v1', 'observed', 'yarntrail.wait.ended.v1', 'lifted',
    'yarntrail.attempt.master_assigned.v1', 'assigned') AS steps
SELECT
    app_id,
    cluster,
    subject AS attempt_id,
    time,
    if(mapContains(steps, type), steps[type], 'over') AS step,
    origin = 'rm' AS from_rm,
    if(startsWith(type, 'yarntrail.wait.'), f.data, '') AS data
FROM event_feed AS f
WHERE type IN ('yarntrail.attempt.created.v1', 'yarntrail.attempt.recovered.v1', 'yarntrail.wait.started.v1',
    'yarntrail.wait.ended.v1', 'yarntrail.attempt.master_assigned.v1', 'yarntrail.attempt.registered.v1',
    'yarntrail.attempt.ending.v1', 'yarntrail.attempt.finished.v1');

CREATE VIEW IF NOT EXISTS waits
(
    app_id                 String                         COMMENT 'The application that waited.',
    cluster                LowCardinality(String)         COMMENT 'Name of the cluster.',
    attempt_id             String                         COMMENT 'The attempt that had no running AM.',
    user                   Nullable(String)               COMMENT 'User of the application.',
    queue                  Nullable(String)               COMMENT 'Last queue of the application.',
    reason                 String                         COMMENT 'queue_am_limit, user_am_limit, max_running_apps, cluster_empty, queue_full, user_limit, no_node_fits, am_starting, other or no_reason_given.',
    since                  DateTime64(3, 'UTC')           COMMENT 'When the reason began to hold.',
    until                  Nullable(DateTime64(3, 'UTC')) COMMENT 'When it ceased to hold. Null while it does.',
    text                   Nullable(String)               COMMENT 'What YARN said when the reason began. The numbers come from it.',
    am_request_mb          Nullable(UInt64)               COMMENT 'Memory that the AM asks for.',
    am_request_vcores      Nullable(UInt64)               COMMENT 'Virtual cores that the AM asks for.',
    queue_am_limit_mb      Nullable(UInt64)               COMMENT 'Memory that all AMs of the queue may hold.',
    queue_am_used_mb       Nullable(UInt64)               COMMENT 'Memory that the AMs of the queue held.',
    user_am_limit_mb       Nullable(UInt64)               COMMENT 'Memory that the AMs of one user may hold in the queue.',
    partition              Nullable(String)               COMMENT 'Node label that the AM asks for.',
    partition_mb           Nullable(UInt64)               COMMENT 'Memory of all nodes with that label.',
    queue_capacity_percent Nullable(Float64)              COMMENT 'Share of the partition that the queue is guaranteed.',
    queue_used_percent     Nullable(Float64)              COMMENT 'Share of the partition that the queue used.',
    queue_max_percent      Nullable(Float64)              COMMENT 'Share of the partition that the queue may use.',
    queue_max_mb           Nullable(UInt64)               COMMENT 'Memory that the queue may use.',
    node                   Nullable(String)               COMMENT 'The last node that the scheduler tried.',
    node_available_mb      Nullable(UInt64)               COMMENT 'Free memory on that node.'
) AS
SELECT
    w.app_id AS app_id,
    w.cluster AS cluster,
    attempt_id,
    a.user AS user,
    a.queue AS queue,
    span.2 AS reason,
    span.1 AS since,
    if(span.4 IS NULL AND a.ended, greatest(since, coalesce(a.finished_at, a.abandoned_at, a.last_seen_at)), span.4) AS until,
    nullIf(JSONExtractString(span.3, 'text'), '') AS text,
    JSONExtract(span.3, 'am_request_mb', 'Nullable(UInt64)') AS am_request_mb,
    JSONExtract(span.3, 'am_request_vcores', 'Nullable(UInt64)') AS am_request_vcores,
    JSONExtract(span.3, 'queue_am_limit_mb', 'Nullable(UInt64)') AS queue_am_limit_mb,
    JSONExtract(span.3, 'queue_am_used_mb', 'Nullable(UInt64)') AS queue_am_used_mb,
    JSONExtract(span.3, 'user_am_limit_mb', 'Nullable(UInt64)') AS user_am_limit_mb,
    nullIf(JSONExtractString(span.3, 'partition'), '') AS partition,
    JSONExtract(span.3, 'partition_mb', 'Nullable(UInt64)') AS partition_mb,
    JSONExtract(span.3, 'queue_capacity_percent', 'Nullable(Float64)') AS queue_capacity_percent,
    JSONExtract(span.3, 'queue_used_percent', 'Nullable(Float64)') AS queue_used_percent,
    JSONExtract(span.3, 'queue_max_percent', 'Nullable(Float64)') AS queue_max_percent,
    JSONExtract(span.3, 'queue_max_mb', 'Nullable(UInt64)') AS queue_max_mb,
    nullIf(JSONExtractString(span.3, 'node'), '') AS node,
    JSONExtract(span.3, 'node_available_mb', 'Nullable(UInt64)') AS node_available_mb
FROM
(
    -- Each level turns an attempt's list of (time, step, reason, data) into a shorter one.
    SELECT app_id, cluster, attempt_id, (s.1, s.2, if(s.4 = '', s.3, s.4), if(i < length(spans), greatest(s.1, next.1), NULL)) AS span
    FROM
    (
        -- A run of one reason is one span, with its first text and the first that gives the AM's size.
        SELECT app_id, cluster, attempt_id, arrayMap(
            run -> (run[1].1, run[1].2, run[1].3, arrayFirst(c -> JSONHas(c.3, 'am_request_mb'), run).3),
            arraySplit((c, previous) -> c.2 != previous.2, changes, arrayShiftRight(changes, 1))) AS spans
        FROM
        (
            -- The scheduler's reasons hold only while the attempt has no AM container, or after a recovery.
            WITH
                arrayMap(p -> p.2, arrayFill(p -> p.2 NOT IN ('observed', 'lifted'), points)) AS phases,
                arrayMap(p -> p.3, arrayFill(p -> p.2 != 'lifted', points)) AS standing
            SELECT app_id, cluster, attempt_id, arrayFilter(c -> c.2 != 'ignored', arrayMap(
                (p, phase, reason) -> (p.1, multiIf(
                    p.2 = 'created', 'no_reason_given',
                    p.2 = 'assigned', 'am_starting',
                    p.2 = 'over', '',
                    p.2 = 'recovered' OR phase IN ('assigned', 'over') OR p.3 != reason, 'ignored',
                    p.2 = 'observed', p.3,
                    phase = 'recovered', '', 'no_reason_given'), if(p.2 = 'observed', p.4, '')),
                points, phases, standing)) AS changes
            FROM
            (
                SELECT app_id, cluster, attempt_id, arraySort(
                    -- The scheduler's thread can log its reason just before the attempt's own line.
                    p -> (p.1 - toIntervalSecond(p.2 IN ('created', 'recovered')), p.2, p.4),
                    if(countIf(from_rm) > 0, groupArrayIf(point, from_rm), groupArray(point))) AS points
                FROM (SELECT *, (time, step, JSONExtractString(data, 'reason'), data) AS point FROM wait_facts)
                GROUP BY app_id, cluster, attempt_id
            )
        )
    )
    ARRAY JOIN spans AS s, arrayShiftLeft(spans, 1) AS next, arrayEnumerate(spans) AS i
) AS w
LEFT JOIN merged_apps AS a ON a.app_id = w.app_id AND a.cluster = w.cluster
-- A few heartbeats pass before any app gets its AM container. That is no wait.
WHERE NOT a.expired AND reason != '' AND NOT (reason = 'no_reason_given' AND ifNull(dateDiff('millisecond', since, until) < 3000, false));
