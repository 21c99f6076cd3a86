-- Percentiles of the waits that have ended, in seconds, by queue and reason.
SELECT queue, reason, count() AS waits, quantilesExact(0.5, 0.9, 0.99)(dateDiff('millisecond', since, until) / 1000) AS seconds
FROM waits
WHERE until IS NOT NULL
GROUP BY queue, reason
ORDER BY seconds[2] DESC
