CREATE OR REPLACE VIEW held_containers AS
SELECT
    id, app_id, attempt_id, user, queue, node, host, is_am, started, s.outcome::Nullable(String) AS outcome, exit_status,
    process_exit_code, diagnostics, memory_mb, vcores, allocated_at, started_at, finished_at, first_seen_at, last_seen_at,
    s.ended_from::Nullable(String) AS ended_from, s.nm_outcome::Nullable(String) AS nm_outcome, nm_exit_status, nm_diagnostics,
    peak_memory_mb, mean_memory_mb, peak_cpu_percent, mean_cpu_percent, s.seen_by::Array(String) AS seen_by,
    s.inferred::Array(String) AS inferred, cluster, held_from, held_until, mapSort(resources) AS resources, relaunches, suspects_node
-- This repeats container_spans, because ClickHouse 24.8 cannot filter a column whose type differs between two nested views.
FROM
(
    SELECT *, listed_at AS held_from,
        greatest(held_from, if(outcome IS NULL OR notEmpty(seen_by), least(over_at, (SELECT horizons FROM cluster_horizons)[cluster]), over_at)) AS held_until
    FROM container_records FINAL
    WHERE app_id GLOBAL IN (SELECT app_id FROM app_records WHERE active_from < {until:DateTime64(3, 'UTC')} AND active_until >= {since:DateTime64(3, 'UTC')})
        AND held_from < {until:DateTime64(3, 'UTC')} AND held_until >= {since:DateTime64(3, 'UTC')}
        AND ((SELECT count() + throwIf(countIf(app_id = '') > 0, 'The history is not whole until a collector has folded it') FROM hidden_apps) = 0
            OR (app_id, cluster) GLOBAL NOT IN (SELECT app_id, cluster FROM hidden_apps))
) AS s
