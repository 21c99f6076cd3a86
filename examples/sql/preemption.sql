-- What each queue lost to preemption.
SELECT
    queue,
    count() AS containers,
    countIf(is_am) AS ams,
    sum(memory_mb * dateDiff('second', held_from, held_until)) / 1024 / 3600 AS gb_hours_lost
FROM held_containers(since = '2020-01-01', until = '2100-01-01')
WHERE outcome = 'preempted'
GROUP BY queue
ORDER BY containers DESC
