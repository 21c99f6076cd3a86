-- How far each cluster's record goes. What is still live counts until then, and not until now, so that old logs do not grow.
CREATE OR REPLACE VIEW cluster_horizons AS
SELECT cluster, max(latest) AS horizon
FROM
(
    SELECT cluster, max(last_seen_at) AS latest FROM app_records GROUP BY cluster
    UNION ALL
    SELECT cluster, max(time) FROM heartbeats WHERE origin = 'rm' GROUP BY cluster
)
GROUP BY cluster
