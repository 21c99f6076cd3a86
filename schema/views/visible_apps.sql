CREATE OR REPLACE VIEW visible_apps AS
SELECT * FROM app_records FINAL
WHERE (SELECT apps FROM hiding) = 0 OR (app_id, cluster) NOT IN (SELECT app_id, cluster FROM hidden_apps)
