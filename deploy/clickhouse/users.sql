-- The collector owns the database, and creates it at its first start.
CREATE USER IF NOT EXISTS yarntrail_writer IDENTIFIED BY {writer_password:String};
GRANT ALL ON yarntrail.*, TABLE ENGINE ON * TO yarntrail_writer;

-- For the query service and Grafana. Level 2 lets them set limits on their own queries.
CREATE USER IF NOT EXISTS yarntrail_reader IDENTIFIED BY {reader_password:String} SETTINGS readonly = 2;
GRANT SELECT ON yarntrail.* TO yarntrail_reader;
