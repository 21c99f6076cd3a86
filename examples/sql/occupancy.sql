-- The mean memory that each queue held in each hour.
SELECT
    queue,
    hour,
    sum(memory_mb * dateDiff('millisecond', greatest(held_from, hour), least(held_until, hour + INTERVAL 1 HOUR))) / 3600000 AS mean_mb
FROM held_containers(since = '2020-01-01', until = '2100-01-01')
ARRAY JOIN timeSlots(toDateTime(held_from), toUInt32(dateDiff('second', held_from, held_until)), 3600) AS hour
GROUP BY queue, hour
ORDER BY hour, queue
