CREATE VIEW IF NOT EXISTS containers
(
    id                String                         COMMENT 'Container id. Filter on app_id too, which is the key.',
    cluster           LowCardinality(String)         COMMENT 'Name of the cluster.',
    app_id            String                         COMMENT 'Its application.',
    attempt_id        String                         COMMENT 'The attempt that it was allocated to.',
    user              Nullable(String)               COMMENT 'User of its application.',
    queue             Nullable(String)               COMMENT 'Last queue of its application.',
    node              Nullable(String)               COMMENT 'Node id, host:port, or only the host if the port is unknown.',
    host              Nullable(String)               COMMENT 'The node id without its port.',
    is_am             Nullable(Bool)                 COMMENT 'Whether the RM named it the master of its attempt. Null without the word of the RM.',
    started           Nullable(Bool)                 COMMENT 'Whether a node launched its process.',
    outcome           Nullable(String)               COMMENT 'Why it ended. Null while it lives. A cause that the RM decided wins over what the node saw.',
    exit_status       Nullable(Int32)                COMMENT 'Status that YARN gave it, such as -102 for preemption or -104 for a memory kill.',
    process_exit_code Nullable(Int32)                COMMENT 'Code of the process itself, such as 143 after any kill.',
    diagnostics       Nullable(String)               COMMENT 'What YARN said about its end.',
    memory_mb         Nullable(UInt32)               COMMENT 'Allocated memory.',
    vcores            Nullable(UInt32)               COMMENT 'Allocated virtual cores.',
    allocated_at      Nullable(DateTime64(3, 'UTC')) COMMENT 'When the RM allocated it or, inferred, when its node created it.',
    started_at        Nullable(DateTime64(3, 'UTC')) COMMENT 'When its node launched it.',
    finished_at       Nullable(DateTime64(3, 'UTC')) COMMENT 'When it ended.',
    first_seen_at     DateTime64(3, 'UTC')           COMMENT 'Time of its first event.',
    last_seen_at      DateTime64(3, 'UTC')           COMMENT 'Time of its last event.',
    ended_from        Nullable(String)               COMMENT 'Its state in the RM when it ended: ALLOCATED, ACQUIRED or RUNNING.',
    nm_outcome        Nullable(String)               COMMENT 'The outcome as its node saw it.',
    nm_exit_status    Nullable(Int32)                COMMENT 'The exit status as its node saw it.',
    nm_diagnostics    Nullable(String)               COMMENT 'What its node said about its end.',
    peak_memory_mb    Nullable(UInt32)               COMMENT 'Highest resident memory that its node sampled.',
    mean_memory_mb    Nullable(UInt32)               COMMENT 'Mean resident memory that its node sampled.',
    peak_cpu_percent  Nullable(UInt32)               COMMENT 'Highest CPU use that its node sampled. 100 is one core.',
    mean_cpu_percent  Nullable(UInt32)               COMMENT 'Mean CPU use that its node sampled. 100 is one core.',
    seen_by           Array(String)                  COMMENT 'Daemons that spoke of it: rm, nm.',
    inferred          Array(String)                  COMMENT 'Columns whose value was deduced and not observed.'
) AS
WITH
    bitTest(rm_marks, 1) AS recovered,
    coalesce(rm_node, nm_node) AS seen_node
SELECT
    container_id AS id,
    cluster,
    app_id,
    attempt_id,
    coalesce(app_user, nm_user, nullIf(other['user'], '')) AS user,
    queue,
    coalesce(seen_node, nullIf(nm_host, ''), nullIf(other['node'], '')) AS node,
    replaceRegexpOne(node, ':[0-9]+$', '') AS host,
    if(master_known, toBool(master), NULL) AS is_am,
    toBool(coalesce(seen_started, likely_started,
        multiIf(other['yarntrail.container.started.v1'] != '', true, other['started'] != '', other['started'] = 'true', NULL))) AS started,
    multiIf(witness = 'rm', rm_cause, witness = 'am', am_outcome, witness = 'nm', node_outcome,
        witness = 'other', other['outcome'], is_over, 'unknown', NULL) AS outcome,
    coalesce(rm_exit_status, nullIf(am_status, -1000), nm_exit_status, nullIf(toInt32OrNull(other['exit_status']), -1000)) AS exit_status,
    coalesce(nm_process_exit_code, toInt32OrNull(other['process_exit_code'])) AS process_exit_code,
    coalesce(rm_diagnostics, nm_diagnostics, if(am_status != -1000, attempt_diagnostics, NULL), nullIf(other['diagnostics'], '')) AS diagnostics,
    coalesce(rm_memory_mb, nm_memory_mb, toUInt32OrNull(other['memory_mb'])) AS memory_mb,
    coalesce(rm_vcores, nm_vcores, toUInt32OrNull(other['vcores'])) AS vcores,
    coalesce(rm_allocated_at, nm_created_at, parseDateTime64BestEffortOrNull(other['yarntrail.container.allocated.v1'], 3, 'UTC'),
        parseDateTime64BestEffortOrNull(other['allocated_at'], 3, 'UTC')) AS allocated_at,
    coalesce(nm_started_at, parseDateTime64BestEffortOrNull(other['yarntrail.container.started.v1'], 3, 'UTC')) AS started_at,
    coalesce(if(rm_cause != '', rm_finished_at, NULL), nm_finished_at, rm_finished_at,
        parseDateTime64BestEffortOrNull(other['yarntrail.container.finished.v1'], 3, 'UTC')) AS finished_at,
    first_seen_at,
    last_seen_at,
    if(rm_finished_at IS NOT NULL OR rm_cause != '' OR NOT (recovered OR nm_seen),
        nullIf(['ALLOCATED', 'ACQUIRED', 'RUNNING'][rm_stage], ''), NULL) AS ended_from,
    nullIf(node_outcome, '') AS nm_outcome,
    coalesce(nm_observed_status, nm_inferred_status) AS nm_exit_status,
    coalesce(nm_described_text, nm_logged_text) AS nm_diagnostics,
    coalesce(nm_peak_memory_mb, toUInt32OrNull(other['peak_memory_mb'])) AS peak_memory_mb,
    coalesce(nm_mean_memory_mb, toUInt32OrNull(other['mean_memory_mb'])) AS mean_memory_mb,
    coalesce(nm_peak_cpu_percent, toUInt32OrNull(other['peak_cpu_percent'])) AS peak_cpu_percent,
    coalesce(nm_mean_cpu_percent, toUInt32OrNull(other['mean_cpu_percent'])) AS mean_cpu_percent,
    arrayFilter((daemon, seen) -> seen, ['rm', 'nm'], [rm_seen, nm_seen]) AS seen_by,
    arrayFilter((field, deduced) -> deduced, ['node', 'started', 'outcome', 'exit_status', 'diagnostics', 'allocated_at'], [
        seen_node IS NULL AND ifNull(nm_host, '') != '',
        seen_started IS NULL AND likely_started IS NOT NULL,
        multiIf(witness = 'rm', NOT rm_outcome_observed, witness = 'nm', nm_observed_outcome <= 1,
            witness = 'other', other['outcome_inferred'] = 'true', witness = '' AND is_over),
        if(rm_exit_status IS NOT NULL, NOT rm_outcome_observed AND ifNull(rm_exit_status != am_status, false),
            am_status = -1000 AND nm_observed_status IS NULL AND nm_inferred_status IS NOT NULL),
        rm_diagnostics IS NOT NULL AND rm_cause != '' AND NOT rm_outcome_observed,
        rm_allocated_at IS NULL AND nm_created_at IS NOT NULL]) AS inferred
FROM
(
    -- The levels are subqueries because ClickHouse copies an alias into each of its uses before it plans.
    WITH bitTest(rm_marks, 0) AS orphaned, bitTest(rm_marks, 1) AS recovered, bitTest(rm_marks, 2) AS reported
    SELECT
        *,
        multiIf(rm_cause != '', 'rm', am_outcome != '' AND (am_status < 0 OR node_outcome IN ('', 'unknown')), 'am',
            node_outcome NOT IN ('', 'unknown'), 'nm', other['outcome'] != '', 'other', '') AS witness,
        rm_finished_at IS NOT NULL OR nm_finished_at IS NOT NULL OR other['yarntrail.container.finished.v1'] != ''
            OR node_outcome != '' OR am_status != -1000 OR (orphaned AND NOT recovered AND NOT nm_seen) OR app_ended
            OR (master AND end_only_listed) AS is_over,
        multiIf(nm_started_at IS NOT NULL, true, nm_started IS NOT NULL, nm_started = 1,
            (rm_stage = 1 OR rm_cause = 'expired') AND NOT reported AND NOT recovered AND NOT nm_seen, false, NULL) AS seen_started,
        multiIf(master AND registered, true,
            -- It may have been localizing: the node has not said that it ran, or its attempt failed with no status.
            nm_created_at IS NOT NULL OR (master AND attempt_failed AND am_status = -1000 AND rm_cause = ''), NULL,
            rm_stage = 3 OR recovered OR (rm_finished_at IS NOT NULL AND rm_cause = ''), true,
            rm_stage = 2 AND NOT reported AND NOT nm_seen, false, NULL) AS likely_started
    FROM
    (
        SELECT
            c.* EXCEPT (app_id, cluster, attempt_id, first_seen_at, last_seen_at, nm_seen),
            c.app_id AS app_id, c.cluster AS cluster, c.attempt_id AS attempt_id,
            c.first_seen_at AS first_seen_at, c.last_seen_at AS last_seen_at, c.nm_seen AS nm_seen,
            a.user AS app_user, a.queue AS queue, a.ended AS app_ended,
            t.master_known AS master_known,
            t.end_only_listed AS end_only_listed,
            t.diagnostics AS attempt_diagnostics,
            t.registered_at IS NOT NULL OR t.listed_stage = 4 AS registered,
            ifNull(t.end_state = 'FAILED', false) AS attempt_failed,
            ifNull(t.master_id = container_id, false) AS master,
            -- A kill that the log does not explain is the clean-up if its attempt had ended.
            if(rm_said = 'killed' AND ifNull(t.finished_at <= rm_finished_at, false), 'attempt_ended', rm_said) AS rm_cause,
            -- The RM stops an AM with the call that an AM uses for its workers.
            if(master AND node_said = 'stopped_by_am', 'killed', node_said) AS node_outcome,
            -- The status that the RM stored for an attempt is its master's, and is exact where a log is not.
            if(master, ifNull(t.stored_status, -1000), -1000) AS am_status,
            transform(am_status, [-1000, -100, 0, -102, -103, -104, -105, -106, -107, -108, -109, 137, 143],
                ['', '', 'succeeded', 'preempted', 'out_of_memory', 'out_of_memory', 'killed', 'killed', 'killed', 'killed', 'killed', 'killed', 'killed'],
                'failed') AS am_outcome
        FROM
        (
            WITH
                ['unknown', 'killed', 'failed', 'succeeded', 'stopped_by_am', 'localization_failed', 'out_of_memory',
                    'attempt_ended', 'released', 'expired', 'node_lost', 'preempted'] AS outcomes,
                splitByChar('_', container_id)[-2] AS number
            SELECT
                *,
                concat('appattempt', substring(app_id, 12), '_', leftPad(number, greatest(6, length(number)), '0')) AS attempt_id,
                nm_host IS NOT NULL AS nm_seen,
                outcomes[rm_outcome] AS rm_said,
                outcomes[if(nm_observed_outcome > 1, nm_observed_outcome, greatest(nm_observed_outcome, nm_inferred_outcome))] AS node_said
            FROM container_facts FINAL
            WHERE rm_seen OR nm_seen OR notEmpty(other)
        ) AS c
        LEFT JOIN merged_attempts AS t ON t.app_id = c.app_id AND t.cluster = c.cluster AND t.attempt_id = c.attempt_id
        LEFT JOIN merged_apps AS a ON a.app_id = c.app_id AND a.cluster = c.cluster
        WHERE NOT a.expired
    )
);

CREATE VIEW IF NOT EXISTS attempts
(
    id                         String                         COMMENT 'Attempt id.',
    cluster                    LowCardinality(String)         COMMENT 'Name of the cluster.',
    app_id                     String                         COMMENT 'Its application. Filter on it where you can: the view adds up containers.',
    number                     UInt32                         COMMENT 'Its place among the attempts of the app, from 1.',
    state                      Nullable(String)               COMMENT 'SCHEDULED, ALLOCATED, LAUNCHED, RUNNING, FINISHING, FINISHED, FAILED, KILLED or ABANDONED. Null if its end is missing.',
    am_container_id            Nullable(String)               COMMENT 'Container that the RM named its master.',
    am_node                    Nullable(String)               COMMENT 'Node of that container.',
    unmanaged                  Nullable(Bool)                 COMMENT 'Whether its AM ran outside YARN.',
    am_exit_status             Nullable(Int32)                COMMENT 'Exit status that the RM stored for it. Null for -1000, which means none.',
    counts_toward_max_attempts Nullable(Bool)                 COMMENT 'True only if it FAILED and YARN holds that against the app. Null if its end or the stored status is missing.',
    timed_out                  Bool                           COMMENT 'Whether it is known to have failed because its AM fell silent.',
    launch_failed              Bool                           COMMENT 'Whether the RM is known to have failed to start its AM.',
    diagnostics                Nullable(String)               COMMENT 'What the RM said about its end.',
    created_at                 Nullable(DateTime64(3, 'UTC')) COMMENT 'When the RM created it.',
    launched_at                Nullable(DateTime64(3, 'UTC')) COMMENT 'When the RM asked a node to start its AM.',
    registered_at              Nullable(DateTime64(3, 'UTC')) COMMENT 'When its AM first registered.',
    finished_at                Nullable(DateTime64(3, 'UTC')) COMMENT 'When it ended.',
    allocated_containers       Nullable(UInt64)               COMMENT 'Containers that the RM allocated to it. Known once it has ended, if every RM that ran it was followed.',
    recorded_containers        UInt64                         COMMENT 'Containers of it that are in this history.',
    complete                   Nullable(Bool)                 COMMENT 'Whether every allocated container is recorded. Null without the count of the RM, or while the end of one is missing.',
    memory_seconds             Nullable(UInt64)               COMMENT 'Megabyte-seconds. The total of the RM for a sole attempt, or else inferred from a whole set of containers.',
    vcore_seconds              Nullable(UInt64)               COMMENT 'Vcore-seconds, found in the same way.',
    inferred                   Array(String)                  COMMENT 'Columns whose value was deduced and not observed.'
) AS
WITH
    a.last_activation > t.last_seen_at AS left_behind,
    -- It cannot be running, and no event says how it ended.
    t.end_state IS NULL AND (number < l.last_number OR a.lost_track OR (a.ended AND a.abandoned_at IS NULL) OR t.finished_at IS NOT NULL) AS end_missing,
    l.last_number = 1 AND ifNull(t.end_state = a.end_state, false) AND a.memory_seconds IS NOT NULL AS sole,
    ifNull(c.measured = c.recorded AND c.recorded = t.allocated_containers, false) AS whole
SELECT
    t.attempt_id AS id,
    t.cluster AS cluster,
    t.app_id AS app_id,
    t.number AS number,
    multiIf(finishing AND NOT a.summarized AND NOT left_behind, 'FINISHING', t.end_state IS NOT NULL, t.end_state,
        end_missing, NULL, a.abandoned_at IS NOT NULL, 'ABANDONED',
        registered_at IS NOT NULL OR t.listed_stage = 4, 'RUNNING', launched_at IS NOT NULL OR t.listed_stage = 3, 'LAUNCHED',
        am_container_id IS NOT NULL, 'ALLOCATED', created_at IS NOT NULL, 'SCHEDULED', NULL) AS state,
    am_container_id,
    am_node,
    if(t.unmanaged OR am_container_id IS NOT NULL, toBool(t.unmanaged), NULL) AS unmanaged,
    nullIf(stored_status, -1000) AS am_exit_status,
    toBool(if(t.end_state IS NULL AND NOT end_missing, false, verdict)) AS counts_toward_max_attempts,
    toBool(t.timed_out AND ifNull(t.end_state = 'FAILED', false)) AS timed_out,
    toBool(t.launch_failed) AS launch_failed,
    t.diagnostics AS diagnostics,
    created_at,
    launched_at,
    registered_at,
    t.finished_at AS finished_at,
    t.allocated_containers AS allocated_containers,
    c.recorded AS recorded_containers,
    multiIf(c.recorded < t.allocated_containers, false, c.recorded = t.allocated_containers AND c.open = 0, true, NULL) AS complete,
    multiIf(sole, a.memory_seconds, whole, ifNull(c.memory_sum, 0), NULL) AS memory_seconds,
    multiIf(sole, a.vcore_seconds, whole, ifNull(c.vcore_sum, 0), NULL) AS vcore_seconds,
    if(whole AND NOT sole, ['memory_seconds', 'vcore_seconds'], []) AS inferred
FROM merged_attempts AS t
LEFT JOIN merged_apps AS a ON a.app_id = t.app_id AND a.cluster = t.cluster
LEFT JOIN
(
    SELECT app_id, cluster, max((from_rm, toUInt32OrZero(splitByChar('_', attempt_id)[4]))).2 AS last_number
    FROM attempt_facts
    GROUP BY app_id, cluster
) AS l ON l.app_id = t.app_id AND l.cluster = t.cluster
LEFT JOIN
(
    -- YARN charges from the allocation until the RM learns of the end, and rounds each container down.
    WITH toUInt64(abs(dateDiff('millisecond', coalesce(rm_allocated_at, nm_created_at), coalesce(rm_finished_at, nm_finished_at)))) AS held_ms
    SELECT
        app_id,
        cluster,
        toUInt32OrZero(splitByChar('_', container_id)[-2]) AS attempt_number,
        count() AS recorded,
        countIf(rm_finished_at IS NULL AND nm_finished_at IS NULL AND (nm_host IS NOT NULL OR bitAnd(rm_marks, 3) != 1)) AS open,
        count(held_ms * coalesce(rm_memory_mb, nm_memory_mb)) AS measured,
        sum(intDiv(held_ms * coalesce(rm_memory_mb, nm_memory_mb), 1000)) AS memory_sum,
        sum(intDiv(held_ms * coalesce(rm_vcores, nm_vcores), 1000)) AS vcore_sum
    FROM container_facts FINAL
    WHERE rm_seen OR nm_host IS NOT NULL
    GROUP BY app_id, cluster, attempt_number
) AS c ON c.app_id = t.app_id AND c.cluster = t.cluster AND c.attempt_number = number
WHERE NOT a.expired;
