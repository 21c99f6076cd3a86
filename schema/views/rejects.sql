CREATE OR REPLACE VIEW rejects
(
    topic     LowCardinality(String) COMMENT 'Kafka topic of the record.',
    partition Int32                  COMMENT 'Its partition.',
    offset    Int64                  COMMENT 'Its offset.',
    time      DateTime64(3, 'UTC')   COMMENT 'Its Kafka timestamp.',
    reason    String                 COMMENT 'Why it is not a valid event.',
    key       String                 COMMENT 'Its key.',
    bytes     String                 COMMENT 'Its value, unchanged.',
    headers   Array(Array(String))   COMMENT 'Its headers, each as a name and a value.'
) AS
SELECT topic, partition, offset, time, reason, key, value AS bytes, headers FROM reject_log FINAL
