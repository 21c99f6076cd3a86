-- How far each cluster's record goes, as one map. What is still live counts until then, and not until now, so that old logs do not grow.
CREATE OR REPLACE VIEW cluster_horizons AS
SELECT maxMap(map(toString(cluster), latest)) AS horizons
FROM
(
    SELECT cluster, max(last_seen_at) AS latest FROM app_records GROUP BY cluster
    UNION ALL
    SELECT cluster, max(time) FROM heartbeats WHERE origin = 'rm' GROUP BY cluster
)
