-- Every event, once per distinct copy. Copies of one id that differ are all kept, because the
-- entity tables have merged them all and a rebuild must give the same answers.
--
-- Keys start with the app, because users come with an id alone, and with its length, because as
-- text _1234 sorts between _12339 and _12340, which would mix old and new apps in every granule.
CREATE TABLE IF NOT EXISTS event_log
(
    app_id     String CODEC(ZSTD(1)),
    cluster    LowCardinality(String),
    origin     Enum8('other' = 0, 'nm' = 1, 'rm' = 2),
    source     String CODEC(ZSTD(1)),
    id         String CODEC(ZSTD(1)),
    type       LowCardinality(String) CODEC(ZSTD(1)),
    subject    String CODEC(ZSTD(1)),
    time       DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)),
    data       String CODEC(ZSTD(1)),
    attributes String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
PRIMARY KEY (length(app_id), app_id)
ORDER BY (length(app_id), app_id, cluster, id, source, type, subject, time, data, attributes)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

-- The entity tables listen here and not on event_log, so that a rebuild can replay into them alone.
-- Their views may see any event many times and must never throw: they merge only by min, max and union.
CREATE TABLE IF NOT EXISTS event_feed
(
    app_id  String,
    cluster LowCardinality(String),
    origin  Enum8('other' = 0, 'nm' = 1, 'rm' = 2),
    source  String,
    id      String,
    type    LowCardinality(String),
    subject String,
    time    DateTime64(3, 'UTC'),
    data    String
)
ENGINE = Null;

CREATE MATERIALIZED VIEW IF NOT EXISTS event_feed_from_log TO event_feed AS
SELECT app_id, cluster, origin, source, id, type, subject, time, data FROM event_log;

CREATE VIEW IF NOT EXISTS events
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
SELECT id, cluster, app_id, latest_source AS source, type, subject, copy.1 AS time, copy.2 AS data, copy.3 AS attributes
FROM
(
    SELECT id, cluster, app_id, type, subject, max(toString(source)) AS latest_source, min((time, data, attributes)) AS copy
    FROM event_log
    -- A piece of a NodeManager's log may not name its host, and still states the same facts.
    GROUP BY app_id, cluster, id, type, subject, if(origin = 'nm' AND startsWith(type, 'yarntrail.container.'), '', source)
);

CREATE TABLE IF NOT EXISTS reject_log
(
    topic     LowCardinality(String),
    partition Int32,
    offset    Int64,
    time      DateTime64(3, 'UTC'),
    reason    String CODEC(ZSTD(1)),
    key       String CODEC(ZSTD(1)),
    value     String CODEC(ZSTD(1)),
    headers   Array(Array(String)) CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
ORDER BY (time, topic, partition, offset)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

CREATE VIEW IF NOT EXISTS rejects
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
SELECT topic, partition, offset, time, reason, key, value AS bytes, headers FROM reject_log FINAL;
