-- What each app used in a period. The RM's total is spread over time in proportion to what the app's containers
-- held. Each edge is rounded by itself, so adjoining periods add up to that total exactly.
--
-- A pair is for the two edges of the period. The levels are subqueries because ClickHouse copies an alias into each of its uses.
CREATE OR REPLACE VIEW app_usage AS
SELECT
    app_id, cluster, user, queue, tags,
    toUInt64(round(memory_total * memory_shares.2) - round(memory_total * memory_shares.1)) AS memory_seconds,
    toUInt64(round(core_total * core_shares.2) - round(core_total * core_shares.1)) AS vcore_seconds,
    estimated,
    mapSort(mapApply((name, total) -> (name, toUInt64(round(total * memory_shares.2) - round(total * memory_shares.1))), other_totals)) AS resource_seconds
FROM
(
    SELECT
        a.app_id AS app_id, a.cluster AS cluster, a.user::Nullable(String) AS user, a.queue::Nullable(String) AS queue, tags,
        -- Containers of unknown size weigh alike, and an app with no container on record uses evenly.
        multiIf(sized AND memory_ms > 0, memory_before / memory_ms, held_ms > 0, held_before / held_ms, lived) AS memory_shares,
        if(sized AND core_ms > 0, cores_before / core_ms, memory_shares) AS core_shares,
        ifNull(toFloat64(memory_seconds), if(sized, memory_ms / 1000, NULL)) AS memory_total,
        if(memory_seconds IS NOT NULL OR sized, ifNull(toFloat64(vcore_seconds), core_ms / 1000), NULL) AS core_total,
        if(memory_seconds IS NULL, mapApply((name, ms) -> (name, intDiv(ms, 1000)), other_ms), resource_seconds) AS other_totals,
        toBool(sized AND memory_seconds IS NULL) AS estimated
    FROM
    (
        WITH greatest(1, dateDiff('millisecond', listed_at, ifNull(finished_at, last_seen_at))) AS life_ms
        SELECT app_id, cluster, user, queue, tags, memory_seconds, vcore_seconds, resource_seconds,
            (clamp(dateDiff('millisecond', listed_at, {since:DateTime64(3, 'UTC')}) / life_ms, 0, 1),
                clamp(dateDiff('millisecond', listed_at, {until:DateTime64(3, 'UTC')}) / life_ms, 0, 1)) AS lived
        FROM app_records FINAL
        WHERE active_from < {until:DateTime64(3, 'UTC')} AND active_until >= {since:DateTime64(3, 'UTC')}
            AND ((SELECT count() + throwIf(countIf(app_id = '') > 0, 'The history is not whole until a collector has folded it') FROM hidden_apps) = 0
                OR (app_id, cluster) GLOBAL NOT IN (SELECT app_id, cluster FROM hidden_apps))
    ) AS a
    LEFT JOIN
    (
        SELECT app_id, cluster, min(memory_mb IS NOT NULL AND vcores IS NOT NULL) AS sized,
            sum(held) AS held_ms, (sum(early), sum(late)) AS held_before,
            sum(held * mb) AS memory_ms, (sum(early * mb), sum(late * mb)) AS memory_before,
            sum(held * cores) AS core_ms, (sum(early * cores), sum(late * cores)) AS cores_before,
            sumMap(mapApply((name, amount) -> (name, amount * toUInt64(held)), resources)) AS other_ms
        FROM
        (
            SELECT app_id, cluster, memory_mb, vcores, resources, ifNull(memory_mb, 0) AS mb, ifNull(vcores, 0) AS cores,
                greatest(0, dateDiff('millisecond', listed_at,
                    if(outcome IS NULL OR notEmpty(seen_by), least(over_at, (SELECT horizons FROM cluster_horizons)[cluster]), over_at))) AS held,
                clamp(dateDiff('millisecond', listed_at, {since:DateTime64(3, 'UTC')}), 0, held) AS early,
                clamp(dateDiff('millisecond', listed_at, {until:DateTime64(3, 'UTC')}), 0, held) AS late
            FROM container_records FINAL
            -- An app that lies within the period and has the RM's totals counts in full, whatever its containers held.
            WHERE app_id GLOBAL IN (
                SELECT app_id FROM app_records
                WHERE active_from < {until:DateTime64(3, 'UTC')} AND active_until >= {since:DateTime64(3, 'UTC')}
                    AND (active_from < {since:DateTime64(3, 'UTC')} OR active_until >= {until:DateTime64(3, 'UTC')}
                        OR memory_seconds IS NULL OR vcore_seconds IS NULL))
        )
        GROUP BY app_id, cluster
    ) AS c ON c.app_id = a.app_id AND c.cluster = a.cluster
)
WHERE memory_shares.2 > memory_shares.1 OR core_shares.2 > core_shares.1
