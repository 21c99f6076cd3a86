WITH greatest(0, dateDiff('millisecond', since, ifNull(until, horizon))) / 1000 AS seconds
SELECT
    w.cluster AS cluster,
    queue,
    reason,
    count() AS waits,
    countIf(until IS NULL) AS open,
    quantileExactLow(0.5)(seconds) AS p50_seconds,
    quantileExact(0.9)(seconds) AS p90_seconds,
    quantileExact(0.99)(seconds) AS p99_seconds,
    max(seconds) AS max_seconds
FROM (SELECT * FROM waits WHERE app_id GLOBAL IN (SELECT app_id FROM apps_alive($period)) AND since >= $since AND since < $until) AS w
LEFT JOIN cluster_horizons AS h ON h.cluster = w.cluster
GROUP BY cluster, queue, reason
