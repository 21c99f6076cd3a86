CREATE OR REPLACE VIEW node_events
(
    node           String                 COMMENT 'Node id, host:port. The port can change when the NodeManager restarts.',
    host           String                 COMMENT 'The node id without its port.',
    cluster        LowCardinality(String) COMMENT 'Name of the cluster.',
    time           DateTime64(3, 'UTC')   COMMENT 'When it happened.',
    kind           String                 COMMENT 'registered, or changed for a change of state.',
    state          Nullable(String)       COMMENT 'New state, such as RUNNING, UNHEALTHY or LOST.',
    previous_state Nullable(String)       COMMENT 'State before the change.',
    health_report  Nullable(String)       COMMENT 'What the node said was wrong with it.',
    memory_mb      Nullable(UInt32)       COMMENT 'Memory that the node offers to containers.',
    vcores         Nullable(UInt32)       COMMENT 'Virtual cores that the node offers to containers.',
    source         String                 COMMENT 'Source of the event behind this row.',
    event_id       String                 COMMENT 'Id of the event behind this row.'
) AS
SELECT
    node, host, cluster, time, kind, state, previous_state, health_report, memory_mb, vcores, source, event_id
FROM node_event_records FINAL
WHERE (SELECT count() + throwIf(countIf(app_id = '') > 0, 'The history is not whole until a collector has folded it') FROM hidden_apps) >= 0
