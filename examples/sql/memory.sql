-- Memory asked against memory used by the workers of each recurring job. Only a node's publisher knows the use.
SELECT
    r.user,
    r.job,
    uniqExact(c.app_id) AS runs,
    max(c.memory_mb) AS asked_mb,
    max(c.peak_memory_mb) AS peak_mb,
    countIf(c.outcome = 'out_of_memory') AS memory_kills
FROM held_containers(since = '2020-01-01', until = '2100-01-01') AS c
GLOBAL JOIN job_runs AS r ON r.id = c.app_id AND r.cluster = c.cluster
WHERE c.started AND NOT c.is_am
GROUP BY r.user, r.job
ORDER BY asked_mb - peak_mb DESC
