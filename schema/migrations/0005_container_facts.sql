-- What is known of each container, with the RM's and the NM's words in separate columns.
-- Outcomes are positions in a list from the vaguest to the most specific, and 0 is none.
-- rm_stage is the position of the stage it ended from. rm_marks has the bits 1 orphaned, 2 recovered and 4 reported.
CREATE TABLE IF NOT EXISTS container_facts
(
    app_id               String CODEC(ZSTD(1)),
    cluster              LowCardinality(String),
    container_id         String CODEC(ZSTD(1)),

    rm_seen              SimpleAggregateFunction(max, UInt8) CODEC(ZSTD(1)),
    rm_node              SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    rm_memory_mb         SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    rm_vcores            SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    rm_allocated_at      SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    rm_finished_at       SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    rm_stage             SimpleAggregateFunction(max, UInt8) CODEC(ZSTD(1)),
    rm_outcome           SimpleAggregateFunction(max, UInt8) CODEC(ZSTD(1)),
    rm_outcome_observed  SimpleAggregateFunction(max, UInt8) CODEC(ZSTD(1)),
    rm_exit_status       SimpleAggregateFunction(min, Nullable(Int32)) CODEC(ZSTD(1)),
    rm_diagnostics       SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    rm_marks             SimpleAggregateFunction(groupBitOr, UInt8) CODEC(ZSTD(1)),

    nm_host              SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    nm_node              SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    nm_user              SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    nm_memory_mb         SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    nm_vcores            SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    nm_created_at        SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    nm_started_at        SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    nm_finished_at       SimpleAggregateFunction(min, Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD(1)),
    nm_started           SimpleAggregateFunction(max, Nullable(UInt8)) CODEC(ZSTD(1)),
    nm_observed_outcome  SimpleAggregateFunction(max, UInt8) CODEC(ZSTD(1)),
    nm_inferred_outcome  SimpleAggregateFunction(max, UInt8) CODEC(ZSTD(1)),
    nm_observed_status   SimpleAggregateFunction(min, Nullable(Int32)) CODEC(ZSTD(1)),
    nm_inferred_status   SimpleAggregateFunction(max, Nullable(Int32)) CODEC(ZSTD(1)),
    nm_process_exit_code SimpleAggregateFunction(max, Nullable(Int32)) CODEC(ZSTD(1)),
    nm_logged_text       SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    nm_described_text    SimpleAggregateFunction(max, Nullable(String)) CODEC(ZSTD(1)),
    nm_peak_memory_mb    SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    nm_mean_memory_mb    SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    nm_peak_cpu_percent  SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),
    nm_mean_cpu_percent  SimpleAggregateFunction(max, Nullable(UInt32)) CODEC(ZSTD(1)),

    first_seen_at        SimpleAggregateFunction(min, DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
    last_seen_at         SimpleAggregateFunction(max, DateTime64(3, 'UTC')) CODEC(ZSTD(1)),
    -- Other producers seldom speak of containers, so their fields share one column, as text.
    other                SimpleAggregateFunction(maxMap, Map(String, String)) CODEC(ZSTD(1))
)
ENGINE = AggregatingMergeTree
PRIMARY KEY (length(app_id), app_id, cluster, container_id)
ORDER BY (length(app_id), app_id, cluster, container_id)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS container_facts_from_daemons TO container_facts AS
WITH
    JSONExtract(data, 'Tuple(node String, user String, memory_mb Nullable(UInt32), vcores Nullable(UInt32),
        allocated_at String, started Nullable(Bool), ended_from String, outcome String, outcome_inferred Bool,
        exit_status Nullable(Int32), exit_status_inferred Bool, process_exit_code Nullable(Int32), diagnostics String,
        peak_memory_mb Nullable(UInt32), mean_memory_mb Nullable(UInt32),
        peak_cpu_percent Nullable(UInt32), mean_cpu_percent Nullable(UInt32))') AS d,
    indexOf(['unknown', 'killed', 'failed', 'succeeded', 'stopped_by_am', 'localization_failed', 'out_of_memory',
        'attempt_ended', 'released', 'expired', 'node_lost', 'preempted'], d.outcome) AS outcome,
    nullIf(d.exit_status, -1000) AS status,
    origin = 'rm' AS rm,
    origin = 'nm' AS nm,
    type = 'yarntrail.container.described.v1' AS described,
    type = 'yarntrail.container.finished.v1' AS finished
SELECT
    app_id,
    cluster,
    subject AS container_id,

    rm AND type != 'yarntrail.container.reported.v1' AS rm_seen,
    if(rm AND d.node != '', d.node, NULL) AS rm_node,
    if(rm, d.memory_mb, NULL) AS rm_memory_mb,
    if(rm, d.vcores, NULL) AS rm_vcores,
    multiIf(rm AND d.allocated_at != '', parseDateTime64BestEffortOrNull(d.allocated_at, 3, 'UTC'),
        rm AND type = 'yarntrail.container.allocated.v1', time, NULL) AS rm_allocated_at,
    if(rm AND finished, time, NULL) AS rm_finished_at,
    if(rm, indexOf(['ALLOCATED', 'ACQUIRED', 'RUNNING'], d.ended_from), 0) AS rm_stage,
    -- Keep outcome first. If every use of d were conditional, ClickHouse would parse the JSON again for each.
    if(outcome > 1 AND rm, outcome, 0) AS rm_outcome,
    rm_outcome > 0 AND NOT d.outcome_inferred AS rm_outcome_observed,
    if(rm, status, NULL) AS rm_exit_status,
    if(rm AND d.diagnostics != '', d.diagnostics, NULL) AS rm_diagnostics,
    multiIf(NOT rm, 0, type = 'yarntrail.container.orphaned.v1', 1, type = 'yarntrail.container.recovered.v1', 2,
        type = 'yarntrail.container.reported.v1', 4, 0) AS rm_marks,

    if(nm, decodeURLComponent(splitByChar('/', source)[5]), NULL) AS nm_host,
    if(nm AND d.node != '', d.node, NULL) AS nm_node,
    if(nm AND d.user != '', d.user, NULL) AS nm_user,
    if(nm, d.memory_mb, NULL) AS nm_memory_mb,
    if(nm, d.vcores, NULL) AS nm_vcores,
    if(nm AND type = 'yarntrail.container.created.v1', time, NULL) AS nm_created_at,
    if(nm AND type = 'yarntrail.container.started.v1', time, NULL) AS nm_started_at,
    if(nm AND finished, time, NULL) AS nm_finished_at,
    if(nm, toUInt8(d.started), NULL) AS nm_started,
    if(nm AND NOT d.outcome_inferred, outcome, 0) AS nm_observed_outcome,
    if(nm AND d.outcome_inferred, outcome, 0) AS nm_inferred_outcome,
    if(nm AND NOT d.exit_status_inferred, status, NULL) AS nm_observed_status,
    if(nm AND d.exit_status_inferred, status, NULL) AS nm_inferred_status,
    if(nm, d.process_exit_code, NULL) AS nm_process_exit_code,
    if(nm AND NOT described AND d.diagnostics != '', d.diagnostics, NULL) AS nm_logged_text,
    if(nm AND described AND d.diagnostics != '', d.diagnostics, NULL) AS nm_described_text,
    if(nm, d.peak_memory_mb, NULL) AS nm_peak_memory_mb,
    if(nm, d.mean_memory_mb, NULL) AS nm_mean_memory_mb,
    if(nm, d.peak_cpu_percent, NULL) AS nm_peak_cpu_percent,
    if(nm, d.mean_cpu_percent, NULL) AS nm_mean_cpu_percent,

    time AS first_seen_at,
    time AS last_seen_at
FROM event_feed
WHERE origin != 'other' AND type IN ('yarntrail.container.allocated.v1', 'yarntrail.container.created.v1', 'yarntrail.container.started.v1',
    'yarntrail.container.described.v1', 'yarntrail.container.finished.v1', 'yarntrail.container.orphaned.v1',
    'yarntrail.container.recovered.v1', 'yarntrail.container.reported.v1');

-- The time of a fact is kept under the fact's type.
CREATE MATERIALIZED VIEW IF NOT EXISTS container_facts_from_others TO container_facts AS
SELECT
    app_id,
    cluster,
    subject AS container_id,
    time AS first_seen_at,
    time AS last_seen_at,
    CAST(arrayPushBack(arrayFilter(field -> field.2 != '' AND NOT startsWith(field.1, 'yarntrail.'), JSONExtractKeysAndValues(data, 'String')),
        (toString(type), toString(time))), 'Map(String, String)') AS other
FROM event_feed
WHERE origin = 'other' AND type IN ('yarntrail.container.allocated.v1', 'yarntrail.container.created.v1', 'yarntrail.container.started.v1',
    'yarntrail.container.described.v1', 'yarntrail.container.finished.v1', 'yarntrail.container.orphaned.v1',
    'yarntrail.container.recovered.v1', 'yarntrail.container.reported.v1');
