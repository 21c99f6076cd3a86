-- The apps that a period can touch, and perhaps some more. It reads unmerged rows, because FINAL would pass over the indexes.
CREATE OR REPLACE VIEW apps_alive AS
SELECT app_id, cluster FROM app_records WHERE active_from < {until:DateTime64(3, 'UTC')} AND active_until >= {since:DateTime64(3, 'UTC')}
