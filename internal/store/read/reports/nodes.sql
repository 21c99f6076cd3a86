-- A memory kill is the app's sizing, and no fault of its node.
WITH ifNull(outcome IN ('failed', 'localization_failed', 'node_lost') OR (outcome = 'killed' AND exit_status = 137), false) AS failure
SELECT
    c.cluster AS cluster,
    assumeNotNull(c.host) AS host,
    count() AS containers,
    countIf(failure) AS failures,
    uniqExactIf(app_id, failure) AS failed_apps,
    uniqExactIf((ifNull(c.user, ''), ifNull(job, app_id)), failure) AS failed_jobs,
    maxIf(held_until, failure) AS last_failure_at
FROM held_containers($period) AS c
LEFT JOIN
(
    SELECT id, cluster, job FROM job_runs WHERE id GLOBAL IN (SELECT app_id FROM apps_alive($period))
) AS a ON a.id = c.app_id AND a.cluster = c.cluster
WHERE c.host IS NOT NULL AND outcome IS NOT NULL AND held_until < $until
GROUP BY c.cluster, c.host
HAVING failures > 0
