-- What each app used in a period. The RM's total is spread over time in proportion to what the app's containers
-- held. Each edge is rounded by itself, so adjoining periods add up to that total exactly.
CREATE OR REPLACE VIEW app_usage AS
WITH
    [toUnixTimestamp64Milli({since:DateTime64(3, 'UTC')}), toUnixTimestamp64Milli({until:DateTime64(3, 'UTC')})] AS edges,
    toUnixTimestamp64Milli(listed_at) AS born,
    greatest(born + 1, toUnixTimestamp64Milli(ifNull(finished_at, last_seen_at))) AS died,
    arrayMap(edge -> (least(greatest(edge, born), died) - born) / (died - born), edges) AS lived,
    -- Containers of unknown size weigh alike, and an app with no container on record uses evenly.
    multiIf(unsized = 0 AND memory[3] > 0, [memory[1] / memory[3], memory[2] / memory[3]],
        held[3] > 0, [held[1] / held[3], held[2] / held[3]], lived) AS memory_shares,
    if(unsized = 0 AND cores[3] > 0, [cores[1] / cores[3], cores[2] / cores[3]], memory_shares) AS core_shares,
    ifNull(toFloat64(a.memory_seconds), memory[3] / 1000) AS memory_total,
    ifNull(toFloat64(a.vcore_seconds), cores[3] / 1000) AS core_total,
    a.memory_seconds IS NOT NULL OR (unsized = 0 AND notEmpty(held)) AS known
SELECT
    a.app_id AS app_id,
    a.cluster AS cluster,
    user,
    queue,
    tags,
    if(known, toUInt64(round(memory_total * memory_shares[2]) - round(memory_total * memory_shares[1])), NULL) AS memory_seconds,
    if(known, toUInt64(round(core_total * core_shares[2]) - round(core_total * core_shares[1])), NULL) AS vcore_seconds,
    toBool(known AND a.memory_seconds IS NULL) AS estimated
FROM
(
    SELECT app_id, cluster, user, queue, tags, listed_at, finished_at, last_seen_at, memory_seconds, vcore_seconds FROM visible_apps
    WHERE app_id GLOBAL IN (SELECT app_id FROM apps_alive(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}))
) AS a
LEFT JOIN
(
    -- Milliseconds held before since, before until, and in all.
    WITH
        greatest(listed_at, if(outcome IS NULL, horizon, over_at)) AS held_until,
        arrayMap(edge -> dateDiff('millisecond', listed_at, least(greatest(edge, listed_at), held_until)),
            [{since:DateTime64(3, 'UTC')}, {until:DateTime64(3, 'UTC')}, held_until]) AS before
    SELECT
        app_id,
        s.cluster AS cluster,
        countIf(memory_mb IS NULL OR vcores IS NULL) AS unsized,
        sumForEach(before) AS held,
        sumForEach(arrayMap(ms -> ms * ifNull(memory_mb, 0), before)) AS memory,
        sumForEach(arrayMap(ms -> ms * ifNull(vcores, 0), before)) AS cores
    FROM
    (
        SELECT app_id, cluster, listed_at, over_at, outcome, memory_mb, vcores FROM visible_containers
        -- An app that lies within the period and has the RM's totals counts in full, whatever its containers held.
        WHERE app_id GLOBAL IN (
            SELECT app_id FROM app_records
            WHERE active_from < {until:DateTime64(3, 'UTC')} AND active_until >= {since:DateTime64(3, 'UTC')}
                AND (active_from < {since:DateTime64(3, 'UTC')} OR active_until >= {until:DateTime64(3, 'UTC')} OR memory_seconds IS NULL OR vcore_seconds IS NULL))
    ) AS s
    LEFT JOIN cluster_horizons AS h ON h.cluster = s.cluster
    GROUP BY app_id, s.cluster
) AS c ON c.app_id = a.app_id AND c.cluster = a.cluster
WHERE memory_shares[2] > memory_shares[1] OR core_shares[2] > core_shares[1]
