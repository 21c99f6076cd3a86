CREATE OR REPLACE VIEW job_runs AS
SELECT
    app_id AS id, cluster, name, r.user::Nullable(String) AS user, r.queue::Nullable(String) AS queue, type, tags, tags_known, state, final_status, submitted_at, started_at, finished_at,
    abandoned_at, first_seen_at, last_seen_at, diagnostics, tracking_url, attempts, counted_failures, max_attempts,
    validity_interval_ms, memory_seconds, vcore_seconds, preempted_memory_seconds, preempted_vcore_seconds, seen_by,
    r.job::Nullable(String) AS job, r.result::String AS result, mapSort(resource_seconds) AS resource_seconds
FROM app_records AS r FINAL
WHERE (SELECT count() + throwIf(countIf(app_id = '') > 0, 'The history is not whole until a collector has folded it') FROM hidden_apps) = 0
    OR (app_id, cluster) NOT IN (SELECT app_id, cluster FROM hidden_apps)
