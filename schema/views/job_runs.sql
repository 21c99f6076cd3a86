CREATE OR REPLACE VIEW job_runs AS
SELECT
    app_id AS id, cluster, name, user, queue, type, tags, tags_known, state, final_status, submitted_at, started_at, finished_at,
    abandoned_at, first_seen_at, last_seen_at, diagnostics, tracking_url, attempts, counted_failures, max_attempts,
    validity_interval_ms, memory_seconds, vcore_seconds, preempted_memory_seconds, preempted_vcore_seconds, seen_by, job
FROM visible_apps
