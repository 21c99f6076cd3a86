-- ClickHouse's own way from Kafka into the first release's tables. It validates nothing and keeps no rejects.
CREATE TABLE $DB.queue (id String, source String, type String, subject String, time DateTime64(3, 'UTC'), data String)
ENGINE = Kafka
SETTINGS kafka_broker_list = '$BROKER', kafka_topic_list = '$TOPIC', kafka_group_name = '$GROUP', kafka_format = 'JSONEachRow',
    kafka_max_block_size = $BLOCK, kafka_poll_max_batch_size = 10000, kafka_flush_interval_ms = 15000,
    date_time_input_format = 'best_effort';

CREATE MATERIALIZED VIEW $DB.event_log_from_queue TO $DB.event_log AS
WITH
    splitByChar('_', subject) AS id_parts,
    if(startsWith(id_parts[2], 'e'), 3, 2) AS first,
    splitByChar('/', source) AS path
SELECT
    if(id_parts[1] IN ('container', 'appattempt', 'application'), concat('application_', id_parts[first], '_', id_parts[first + 1]), '') AS app_id,
    path[3] AS cluster,
    if(path[4] IN ('rm', 'nm'), path[4], 'other') AS origin,
    source, id, type, subject, time, data, '' AS attributes
FROM $DB.queue
ORDER BY length(app_id), app_id, cluster, id
