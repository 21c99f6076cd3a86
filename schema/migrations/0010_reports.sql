-- These views take a period, from since and before until, and read only the apps that it can touch.

-- How far each cluster's record goes. What is still live counts until then, and not until now, so that old logs do not grow.
CREATE VIEW IF NOT EXISTS cluster_horizons AS
SELECT cluster, max(latest) AS horizon
FROM
(
    SELECT cluster, assumeNotNull(max(last_seen_at)) AS latest FROM app_facts GROUP BY cluster
    UNION ALL
    SELECT cluster, max(time) FROM heartbeats WHERE origin = 'rm' GROUP BY cluster
)
GROUP BY cluster;

-- A superset, in which an app can repeat. It tests unmerged rows one by one, so it reads only a few times of each app.
-- A row without the end may be of an app that is quiet for any length of time.
CREATE VIEW IF NOT EXISTS apps_alive AS
SELECT app_id, cluster
FROM app_facts
WHERE (first_seen_at < {until:DateTime64(3, 'UTC')} AND (last_seen_at >= {since:DateTime64(3, 'UTC')} OR NOT end_seen))
    OR (submitted_at < {until:DateTime64(3, 'UTC')} AND ifNull(finished_at, submitted_at) >= {since:DateTime64(3, 'UTC')});

-- The runs of a recurring job differ in the numbers and ids in their names.
CREATE VIEW IF NOT EXISTS job_runs AS
SELECT *, replaceRegexpAll(name, '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+', '#') AS job
FROM apps;

-- The same, from unmerged rows: candidates for a job's earlier runs that cost no merge of every app.
CREATE VIEW IF NOT EXISTS summarized_runs AS
SELECT app_id, cluster, user, finished_at, replaceRegexpAll(name, '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]+', '#') AS job
FROM app_facts;

-- Every container of the apps in a period, with the span for which YARN charged it: from its allocation.
CREATE VIEW IF NOT EXISTS container_spans AS
SELECT
    c.* EXCEPT cluster,
    c.cluster AS cluster,
    ifNull(allocated_at, first_seen_at) AS held_from,
    greatest(held_from, coalesce(finished_at, if(outcome IS NULL, horizon, last_seen_at))) AS held_until
FROM
(
    SELECT * FROM containers
    WHERE app_id GLOBAL IN (SELECT app_id FROM apps_alive(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}))
) AS c
LEFT JOIN cluster_horizons AS h ON h.cluster = c.cluster;

CREATE VIEW IF NOT EXISTS held_containers AS
SELECT * FROM container_spans(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')})
WHERE held_from < {until:DateTime64(3, 'UTC')} AND held_until >= {since:DateTime64(3, 'UTC')};

-- What each app used in a period. The RM's total is spread over time in proportion to what the app's containers
-- held. Each edge is rounded by itself, so adjoining periods add up to that total exactly.
CREATE VIEW IF NOT EXISTS app_usage AS
WITH
    [toUnixTimestamp64Milli({since:DateTime64(3, 'UTC')}), toUnixTimestamp64Milli({until:DateTime64(3, 'UTC')})] AS edges,
    toUnixTimestamp64Milli(ifNull(submitted_at, first_seen_at)) AS born,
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
    a.id AS app_id,
    a.cluster AS cluster,
    user,
    queue,
    tags,
    if(known, toUInt64(round(memory_total * memory_shares[2]) - round(memory_total * memory_shares[1])), NULL) AS memory_seconds,
    if(known, toUInt64(round(core_total * core_shares[2]) - round(core_total * core_shares[1])), NULL) AS vcore_seconds,
    toBool(known AND a.memory_seconds IS NULL) AS estimated
FROM
(
    SELECT * FROM apps
    WHERE id GLOBAL IN (SELECT app_id FROM apps_alive(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}))
) AS a
LEFT JOIN
(
    -- Milliseconds held before since, before until, and in all.
    WITH
        arrayMap(edge -> dateDiff('millisecond', held_from, least(greatest(edge, held_from), held_until)),
            [{since:DateTime64(3, 'UTC')}, {until:DateTime64(3, 'UTC')}, held_until]) AS before
    SELECT
        app_id,
        cluster,
        countIf(memory_mb IS NULL OR vcores IS NULL) AS unsized,
        sumForEach(before) AS held,
        sumForEach(arrayMap(ms -> ms * ifNull(memory_mb, 0), before)) AS memory,
        sumForEach(arrayMap(ms -> ms * ifNull(vcores, 0), before)) AS cores
    FROM container_spans(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')})
    GROUP BY app_id, cluster
) AS c ON c.app_id = a.id AND c.cluster = a.cluster
WHERE memory_shares[2] > memory_shares[1] OR core_shares[2] > core_shares[1];
