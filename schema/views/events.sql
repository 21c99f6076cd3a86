CREATE OR REPLACE VIEW events
(
    id         String                 COMMENT 'CloudEvents id. With the source, it identifies the fact.',
    cluster    LowCardinality(String) COMMENT 'Name of the cluster.',
    app_id     String                 COMMENT 'Application that the event is about. Empty if it is about none.',
    source     String                 COMMENT 'CloudEvents source, such as /clusters/default/rm.',
    type       LowCardinality(String) COMMENT 'CloudEvents type, such as yarntrail.container.finished.v1.',
    subject    String                 COMMENT 'Id of the app, attempt, container or node.',
    time       DateTime64(3, 'UTC')   COMMENT 'When it happened. The time of the Kafka record if the event gave none.',
    data       String                 COMMENT 'The payload as it was sent, normally JSON.',
    attributes String                 COMMENT 'Further CloudEvents attributes as a JSON object, or empty.'
) AS
SELECT
    id, cluster, app_id, source, type, subject, time, data, attributes
FROM merged_events
