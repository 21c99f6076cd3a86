CREATE OR REPLACE VIEW gaps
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
WHERE app_id < 'a' AND type = 'yarntrail.gap.found.v1'
