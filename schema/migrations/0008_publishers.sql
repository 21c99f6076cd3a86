-- Heartbeats are not history: only the latest of each publisher is kept, and none is in event_log.
CREATE TABLE IF NOT EXISTS heartbeats
(
    cluster LowCardinality(String),
    origin  Enum8('other' = 0, 'nm' = 1, 'rm' = 2),
    host    String,
    log     String DEFAULT JSONExtractString(data, 'log'),
    time    DateTime64(3, 'UTC'),
    data    String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree(time)
ORDER BY (cluster, origin, host, log);

CREATE VIEW IF NOT EXISTS publishers
(
    host           String                         COMMENT 'Host that it runs on.',
    cluster        LowCardinality(String)         COMMENT 'Name of the cluster.',
    daemon         String                         COMMENT 'What it follows: rm, nm or other.',
    log            String                         COMMENT 'Path of the log that it follows.',
    status         String                         COMMENT 'live, stopped after a clean stop, or silent once three heartbeats are overdue.',
    heartbeat_at   DateTime64(3, 'UTC')           COMMENT 'Time of its last heartbeat.',
    node           Nullable(String)               COMMENT 'Id of its NodeManager.',
    active         Nullable(Bool)                 COMMENT 'Whether its RM is the active one.',
    containers     Nullable(String)               COMMENT 'Which containers the publisher of an RM reports: edge or all.',
    version        Nullable(String)               COMMENT 'Its version of Yarntrail.',
    file           Nullable(String)               COMMENT 'File that it is reading, which may be a rotated one.',
    offset         Nullable(UInt64)               COMMENT 'Bytes of that file that it has published.',
    lag_bytes      Nullable(UInt64)               COMMENT 'Bytes of log that it has still to publish.',
    last_record_at Nullable(DateTime64(3, 'UTC')) COMMENT 'Time of the last log record that it read.',
    unparsed_lines Nullable(UInt64)               COMMENT 'Lifecycle lines that it could not read since it started.',
    spooled_events Nullable(UInt64)               COMMENT 'Events from REST and JMX that wait on its disk.',
    problem        Nullable(String)               COMMENT 'What fails there now, such as REST or the state directory.'
) AS
SELECT
    host,
    cluster,
    toString(origin) AS daemon,
    log,
    multiIf(JSONExtractBool(data, 'stopping'), 'stopped',
        dateDiff('millisecond', time, now64(3)) > greatest(3 * JSONExtractInt(data, 'interval_ms'), 5000), 'silent', 'live') AS status,
    time AS heartbeat_at,
    nullIf(JSONExtractString(data, 'node'), '') AS node,
    JSONExtract(data, 'active', 'Nullable(Bool)') AS active,
    nullIf(JSONExtractString(data, 'containers'), '') AS containers,
    nullIf(JSONExtractString(data, 'version'), '') AS version,
    nullIf(JSONExtractString(data, 'file'), '') AS file,
    JSONExtract(data, 'offset', 'Nullable(UInt64)') AS offset,
    JSONExtract(data, 'lag_bytes', 'Nullable(UInt64)') AS lag_bytes,
    parseDateTime64BestEffortOrNull(JSONExtractString(data, 'last_record_at'), 3, 'UTC') AS last_record_at,
    JSONExtract(data, 'unparsed_lines', 'Nullable(UInt64)') AS unparsed_lines,
    JSONExtract(data, 'spooled_events', 'Nullable(UInt64)') AS spooled_events,
    nullIf(JSONExtractString(data, 'problem'), '') AS problem
FROM heartbeats FINAL;

CREATE VIEW IF NOT EXISTS gaps
(
    cluster  LowCardinality(String)         COMMENT 'Name of the cluster.',
    source   String                         COMMENT 'Source of the event that reported the gap.',
    subject  String                         COMMENT 'Where it happened, such as the host of a publisher.',
    kind     String                         COMMENT 'The way in which facts were lost, such as log_lost or spool_lost.',
    found_at DateTime64(3, 'UTC')           COMMENT 'When it was noticed.',
    since    Nullable(DateTime64(3, 'UTC')) COMMENT 'The lost facts are no older than this.',
    until    Nullable(DateTime64(3, 'UTC')) COMMENT 'The lost facts are no newer than this.',
    events   Nullable(UInt64)               COMMENT 'How many events were lost.',
    detail   Nullable(String)               COMMENT 'What happened, in words.',
    event_id String                         COMMENT 'Id of the event that reported the gap.'
) AS
SELECT
    cluster,
    source,
    subject,
    JSONExtractString(data, 'kind') AS kind,
    time AS found_at,
    parseDateTime64BestEffortOrNull(JSONExtractString(data, 'since'), 3, 'UTC') AS since,
    parseDateTime64BestEffortOrNull(JSONExtractString(data, 'until'), 3, 'UTC') AS until,
    JSONExtract(data, 'events', 'Nullable(UInt64)') AS events,
    nullIf(JSONExtractString(data, 'detail'), '') AS detail,
    id AS event_id
FROM events AS e
-- As app_id = '' it would be rewritten into a form that the index cannot use.
WHERE app_id < 'a' AND type = 'yarntrail.gap.found.v1';
