-- Who held each queue at an instant. As an example, that is when the last wait ended.
WITH (SELECT max(until) FROM waits) AS instant
SELECT queue, app_id, user, count() AS containers, sum(memory_mb) AS total_mb, sumIf(memory_mb, is_am) AS am_mb
FROM held_containers(since = '2020-01-01', until = '2100-01-01')
WHERE held_from <= instant AND (held_until > instant OR outcome IS NULL)
GROUP BY queue, app_id, user
ORDER BY total_mb DESC
