-- How many apps are hidden. Every view of records asks, so that none answers from a part of the history.
CREATE OR REPLACE VIEW hiding AS
SELECT count() + throwIf(countIf(app_id = '') > 0, 'The history is not whole yet: a collector is folding it after an upgrade') AS apps
FROM hidden_apps
