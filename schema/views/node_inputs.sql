-- The events about nodes, with their fields as columns.
CREATE OR REPLACE VIEW node_inputs AS
SELECT
    subject AS node,
    replaceRegexpOne(subject, ':[0-9]+$', '') AS host,
    cluster,
    time,
    if(type = 'yarntrail.node.registered.v1', 'registered', 'changed') AS kind,
    nullIf(JSONExtractString(data, 'state'), '') AS state,
    nullIf(JSONExtractString(data, 'previous_state'), '') AS previous_state,
    nullIf(JSONExtractString(data, 'health_report'), '') AS health_report,
    JSONExtract(data, 'memory_mb', 'Nullable(UInt32)') AS memory_mb,
    JSONExtract(data, 'vcores', 'Nullable(UInt32)') AS vcores,
    source,
    id AS event_id,
    copies
FROM merged_events
-- As app_id = '' it would be rewritten into a form that the index cannot use.
WHERE app_id < 'a' AND type IN ('yarntrail.node.registered.v1', 'yarntrail.node.changed.v1')
