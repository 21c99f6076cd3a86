CREATE OR REPLACE VIEW attempts
(
    id                         String                         COMMENT 'Attempt id.',
    cluster                    LowCardinality(String)         COMMENT 'Name of the cluster.',
    app_id                     String                         COMMENT 'Its application. Filter on it where you can: it is the key.',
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
SELECT
    id, cluster, app_id, number, state, am_container_id, am_node, unmanaged, am_exit_status, counts_toward_max_attempts, timed_out,
    launch_failed, diagnostics, created_at, launched_at, registered_at, finished_at, allocated_containers, recorded_containers,
    complete, memory_seconds, vcore_seconds, inferred
FROM attempt_records FINAL
WHERE (SELECT count() + throwIf(countIf(app_id = '') > 0, 'The history is not whole until a collector has folded it') FROM hidden_apps) = 0
    OR (app_id, cluster) NOT IN (SELECT app_id, cluster FROM hidden_apps)
