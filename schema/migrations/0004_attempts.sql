-- What is known of each attempt, in one row for the RM and one for other producers.
CREATE TABLE IF NOT EXISTS attempt_facts
(
    app_id          String CODEC(ZSTD(1)),
    cluster         LowCardinality(String),
    attempt_id      String CODEC(ZSTD(1)),
    from_rm         Bool,

    am_container_id SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    am_node         SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    unmanaged       SimpleAggregateFunction(max, UInt8),
    ending_state    SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    end_state       SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    stored_status   SimpleAggregateFunction(max, Nullable(Int32)) CODEC(ZSTD(1)),
    timed_out       SimpleAggregateFunction(max, UInt8),
    launch_failed   SimpleAggregateFunction(max, UInt8),
    -- The length comes first, so that the fullest account wins.
    diagnostics     SimpleAggregateFunction(max, Tuple(UInt64, String)) CODEC(ZSTD(1)),
    created_at      SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    launched_at     SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    registered_at   SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    finished_at     SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    ending_at       SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    last_seen_at    SimpleAggregateFunction(max, DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
    -- What the RM's list of attempts showed. It fills in only where the log is silent.
    listed_stage    SimpleAggregateFunction(max, UInt8),
    listed_end      SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    listed_from     SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    listed_until    SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    -- Each RM term in which the attempt lived owes one tally. Both are keyed by the event id's discriminator.
    terms           SimpleAggregateFunction(groupUniqArrayArray, Array(String)) CODEC(ZSTD(1)),
    tallies         SimpleAggregateFunction(maxMap, Map(String, UInt32)) CODEC(ZSTD(1))
)
ENGINE = AggregatingMergeTree
PRIMARY KEY (length(app_id), app_id)
ORDER BY (length(app_id), app_id, cluster, attempt_id, from_rm)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS attempt_facts_from_feed TO attempt_facts AS
WITH
    JSONExtract(data, 'Tuple(am_container_id String, am_node String, unmanaged Bool, state String,
        am_exit_status Nullable(Int32), timed_out Bool, launch_failed Bool, diagnostics String,
        allocated_containers Nullable(UInt32))') AS d,
    splitByChar('.', type)[3] AS fact,
    splitByChar('/', id)[3] AS term,
    if(fact = 'described' AND term = 'listed', splitByChar('/', id)[4], '') AS listed
SELECT
    app_id,
    cluster,
    subject AS attempt_id,
    origin = 'rm' AS from_rm,
    nullIf(d.am_container_id, '') AS am_container_id,
    nullIf(d.am_node, '') AS am_node,
    toUInt8(d.unmanaged) AS unmanaged,
    if(fact = 'ending', nullIf(d.state, ''), NULL) AS ending_state,
    if(fact != 'ending' AND listed = '', nullIf(d.state, ''), NULL) AS end_state,
    d.am_exit_status AS stored_status,
    toUInt8(d.timed_out) AS timed_out,
    toUInt8(d.launch_failed) AS launch_failed,
    (length(d.diagnostics), d.diagnostics) AS diagnostics,
    if(fact = 'created', time, NULL) AS created_at,
    if(fact = 'launched', time, NULL) AS launched_at,
    if(fact = 'registered', time, NULL) AS registered_at,
    if(fact = 'finished', time, NULL) AS finished_at,
    if(fact = 'ending', time, NULL) AS ending_at,
    if(fact = 'tallied', toDateTime64(0, 3, 'UTC'), time) AS last_seen_at,
    toUInt8(indexOf(['SCHEDULED', 'ALLOCATED', 'LAUNCHED', 'RUNNING'], listed)) AS listed_stage,
    if(listed != '', nullIf(d.state, ''), NULL) AS listed_end,
    if(listed NOT IN ('', 'ended'), time, NULL) AS listed_from,
    if(listed = 'ended', time, NULL) AS listed_until,
    if(fact IN ('created', 'recovered') AND d.state = '', [term], []) AS terms,
    mapFilter((k, v) -> d.allocated_containers IS NOT NULL, map(term, ifNull(d.allocated_containers, 0))) AS tallies
FROM event_feed
WHERE type IN ('yarntrail.attempt.created.v1', 'yarntrail.attempt.master_assigned.v1', 'yarntrail.attempt.launched.v1',
    'yarntrail.attempt.registered.v1', 'yarntrail.attempt.recovered.v1', 'yarntrail.attempt.described.v1',
    'yarntrail.attempt.ending.v1', 'yarntrail.attempt.finished.v1', 'yarntrail.attempt.tallied.v1');

CREATE VIEW IF NOT EXISTS merged_attempts AS
SELECT
    app_id,
    cluster,
    attempt_id,
    argMax(f.am_container_id, from_rm) AS am_container_id,
    argMax(f.am_node, from_rm) AS am_node,
    argMax(f.unmanaged, from_rm) AS unmanaged,
    max(from_rm) AS named_by_rm,
    toUInt32OrZero(splitByChar('_', attempt_id)[4]) AS number,
    -- In a tuple the RM's null counts too: only the RM can end an attempt that it tracks.
    argMax(tuple(coalesce(f.end_state, f.ending_state, f.listed_end)), from_rm).1 AS end_state,
    max(f.listed_end IS NOT NULL AND f.end_state IS NULL AND f.ending_state IS NULL) AS end_only_listed,
    max(f.listed_stage) AS listed_stage,
    ifNull(argMax(f.ending_state = 'FINISHED' AND f.end_state IS NULL, from_rm), false) AS finishing,
    argMax(tuple(f.stored_status), from_rm).1 AS stored_status,
    argMax(f.timed_out, from_rm) AS timed_out,
    argMax(f.launch_failed, from_rm) AS launch_failed,
    argMax(nullIf(f.diagnostics.2, ''), from_rm) AS diagnostics,
    argMax(coalesce(f.created_at, f.listed_from), from_rm) AS created_at,
    argMax(f.launched_at, from_rm) AS launched_at,
    argMax(f.registered_at, from_rm) AS registered_at,
    argMax(tuple(coalesce(f.finished_at, f.ending_at, f.listed_until)), from_rm).1 AS finished_at,
    argMax(f.last_seen_at, from_rm) AS last_seen_at,
    anyIf(if(f.created_at IS NOT NULL AND hasAll(mapKeys(f.tallies), f.terms), arraySum(mapValues(f.tallies)), NULL), from_rm)
        AS allocated_containers,
    -- The RM names the master, or ends the attempt before it had one. Nobody else can say.
    maxIf(f.am_container_id IS NOT NULL OR f.unmanaged OR (f.created_at IS NOT NULL AND f.end_state IS NOT NULL
        AND f.launched_at IS NULL AND f.registered_at IS NULL), from_rm) AS master_known,
    anyIf(f.am_container_id, from_rm) AS master_id,
    -- Whether it counts toward max_attempts, once it has ended.
    multiIf(end_state IS NULL, NULL, end_state != 'FAILED', false, stored_status IS NULL, NULL,
        stored_status NOT IN (-100, -101, -102, -106)) AS verdict
FROM attempt_facts AS f FINAL
GROUP BY app_id, cluster, attempt_id;

CREATE VIEW IF NOT EXISTS apps
(
    id                       String                         COMMENT 'Application id.',
    cluster                  LowCardinality(String)         COMMENT 'Name of the cluster.',
    name                     Nullable(String)               COMMENT 'Name that the submitter gave.',
    user                     Nullable(String)               COMMENT 'User who submitted it.',
    queue                    Nullable(String)               COMMENT 'Its last queue.',
    type                     Nullable(String)               COMMENT 'Application type, such as MAPREDUCE or SPARK.',
    tags                     Array(String)                  COMMENT 'Its tags. Empty if it has none or they are unknown.',
    tags_known               Bool                           COMMENT 'Whether the tags are known, since an array cannot be null.',
    state                    Nullable(String)               COMMENT 'SUBMITTED, ACCEPTED, RUNNING, FINISHED, FAILED, KILLED, or ABANDONED if a newly active RM did not recover it.',
    final_status             Nullable(String)               COMMENT 'Result that the AM reported. A FINISHED app can have FAILED.',
    submitted_at             Nullable(DateTime64(3, 'UTC')) COMMENT 'When the RM received it.',
    started_at               Nullable(DateTime64(3, 'UTC')) COMMENT 'When it first became RUNNING.',
    finished_at              Nullable(DateTime64(3, 'UTC')) COMMENT 'When it ended. Null for an abandoned app.',
    abandoned_at             Nullable(DateTime64(3, 'UTC')) COMMENT 'When the RM that did not recover it became active.',
    first_seen_at            DateTime64(3, 'UTC')           COMMENT 'Time of its first event.',
    last_seen_at             DateTime64(3, 'UTC')           COMMENT 'Time of its last event.',
    diagnostics              Nullable(String)               COMMENT 'What the RM said about its end.',
    tracking_url             Nullable(String)               COMMENT 'Last tracking URL.',
    attempts                 Nullable(UInt64)               COMMENT 'Number of its recorded attempts. Null if there is none and its submission was not seen.',
    counted_failures         Nullable(UInt64)               COMMENT 'Failed attempts that YARN holds against it. Null if an attempt or its exit status is missing.',
    max_attempts             Nullable(UInt32)               COMMENT 'Counted failures after which YARN gives up. The RM says so only once an attempt fails.',
    validity_interval_ms     Nullable(UInt64)               COMMENT 'Failures older than this no longer count toward max_attempts.',
    memory_seconds           Nullable(UInt64)               COMMENT 'Megabyte-seconds, as the RM charged them.',
    vcore_seconds            Nullable(UInt64)               COMMENT 'Vcore-seconds, as the RM charged them.',
    preempted_memory_seconds Nullable(UInt64)               COMMENT 'Megabyte-seconds of containers that were preempted.',
    preempted_vcore_seconds  Nullable(UInt64)               COMMENT 'Vcore-seconds of containers that were preempted.',
    seen_by                  Array(String)                  COMMENT 'Daemons that spoke of it: rm, nm.'
) AS
WITH t.recorded > 0 OR (a.submitted_at IS NOT NULL AND a.started_at IS NULL AND a.stage > 0 AND NOT a.nm_seen) AS attempts_seen
SELECT
    a.app_id AS id,
    a.cluster AS cluster,
    name,
    user,
    queue,
    app_type AS type,
    JSONExtract(ifNull(tags_json, '[]'), 'Array(String)') AS tags,
    toBool(tags_json IS NOT NULL) AS tags_known,
    multiIf(end_state IS NOT NULL, end_state, abandoned_at IS NOT NULL, 'ABANDONED', ended OR lost_track OR stage = 0, NULL,
        ['SUBMITTED', 'ACCEPTED', 'RUNNING'][stage]) AS state,
    final_status,
    submitted_at,
    started_at,
    finished_at,
    abandoned_at,
    first_seen_at,
    last_seen_at,
    diagnostics,
    tracking_url,
    if(attempts_seen, t.recorded, NULL) AS attempts,
    if(attempts_seen AND NOT lost_track AND t.judged + (t.last_open AND ifNull(end_state != 'FAILED', true)) >= t.last_number, t.counted, NULL) AS counted_failures,
    max_attempts,
    validity_interval_ms,
    memory_seconds,
    vcore_seconds,
    preempted_memory_seconds,
    preempted_vcore_seconds,
    arrayFilter((daemon, seen) -> seen, ['rm', 'nm'], [rm_last_seen_at IS NOT NULL, nm_seen]) AS seen_by
FROM merged_apps AS a
LEFT JOIN
(
    -- The attempts that other producers name count only if the RM has named none.
    WITH max(named_by_rm) + 1 AS side
    SELECT
        app_id,
        cluster,
        [count(), countIf(named_by_rm)][side] AS recorded,
        [count(verdict), countIf(named_by_rm AND verdict IS NOT NULL)][side] AS judged,
        [countIf(ifNull(verdict, false)), countIf(named_by_rm AND ifNull(verdict, false))][side] AS counted,
        max((named_by_rm, number)).2 AS last_number,
        argMax(end_state IS NULL, (named_by_rm, number)) AS last_open
    FROM merged_attempts
    GROUP BY app_id, cluster
) AS t ON t.app_id = a.app_id AND t.cluster = a.cluster
WHERE NOT a.expired;
