-- Gigabyte-hours and vcore-hours by user. Group by queue, or by arrayJoin(tags), for the other keys.
-- app_usage splits each app's total at the period's edges, so adjoining periods add up to what the RM charged.
SELECT cluster, user, sum(memory_seconds) / 1024 / 3600 AS gb_hours, sum(vcore_seconds) / 3600 AS vcore_hours
FROM app_usage(since = '2020-01-01', until = '2100-01-01')
GROUP BY cluster, user
ORDER BY gb_hours DESC
