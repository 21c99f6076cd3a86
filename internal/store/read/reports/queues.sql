SELECT
    cluster,
    assumeNotNull(queue) AS name,
    count() AS apps,
    countIf(ifNull(state = 'RUNNING', false)) AS running,
    countIf(ifNull(state IN ('SUBMITTED', 'ACCEPTED'), false)) AS waiting,
    countIf(ifNull(state = 'FAILED' OR final_status = 'FAILED', false)) AS failed,
    uniqExact(user) AS users,
    max(a.last_seen_at) AS last_seen_at
FROM app_records AS a FINAL
WHERE $visible AND app_id GLOBAL IN $alive AND queue IS NOT NULL
    AND listed_at >= $since AND listed_at < $until
GROUP BY cluster, queue
