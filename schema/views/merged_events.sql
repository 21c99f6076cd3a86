-- Each event once, as its earliest copy has it. Copies counts the distinct ones.
CREATE OR REPLACE VIEW merged_events AS
SELECT id, cluster, app_id, latest_source AS source, type, subject, copy.1 AS time, copy.2 AS data, copy.3 AS attributes, copies
FROM
(
    SELECT id, cluster, app_id, type, subject, max(source) AS latest_source, min((time, data, attributes)) AS copy,
        uniqExact(cityHash64(source, time, data, attributes)) AS copies
    FROM event_log
    WHERE type != 'yarntrail.internal.recovery'
    -- A piece of a NodeManager's log may not name its host, and still states the same facts.
    GROUP BY app_id, cluster, id, type, subject, if(splitByChar('/', source)[4] = 'nm' AND startsWith(type, 'yarntrail.container.'), '', source)
)
