-- The containers that were held at some time in a period, with the span for which YARN charged them: from the allocation.
CREATE OR REPLACE VIEW container_spans AS
SELECT c.* EXCEPT cluster, c.cluster AS cluster, listed_at AS held_from, greatest(held_from, if(outcome IS NULL, horizon, over_at)) AS held_until
FROM
(
    SELECT * FROM visible_containers
    WHERE app_id GLOBAL IN (SELECT app_id FROM apps_alive(since = {since:DateTime64(3, 'UTC')}, until = {until:DateTime64(3, 'UTC')}))
) AS c
LEFT JOIN cluster_horizons AS h ON h.cluster = c.cluster
WHERE held_from < {until:DateTime64(3, 'UTC')} AND held_until >= {since:DateTime64(3, 'UTC')}
