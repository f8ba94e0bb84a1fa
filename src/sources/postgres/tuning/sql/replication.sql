SELECT CASE WHEN behind >= 2 ^ 30 THEN 'critical' ELSE 'warning' END AS severity,
  format('replica %s (pid %s)', application_name, pid) AS object,
  format('It has %s of WAL to replay.', pg_size_pretty(behind)) AS finding,
  'On the replica, look for paused replay, long queries that block it, and a slow disk or network.' AS fix, behind AS weight
FROM pg_stat_replication, pg_wal_lsn_diff(WAL_POSITION(), replay_lsn) behind
WHERE behind >= 2 ^ 24 OR behind > 0 AND replay_lag > interval '1 minute'
UNION ALL
SELECT CASE WHEN kept >= 2 ^ 30 OR wal_status = 'lost' THEN 'critical' ELSE 'warning' END, 'slot ' || slot_name,
  CASE wal_status WHEN 'lost' THEN 'The WAL that it needs is gone.'
    ELSE format('Nothing reads it, and it keeps %s of WAL on disk.', pg_size_pretty(coalesce(kept, 0))) END,
  format('SELECT pg_drop_replication_slot(%L); -- unless its consumer will come back', slot_name), kept
FROM pg_replication_slots, pg_wal_lsn_diff(WAL_POSITION(), restart_lsn) kept
WHERE NOT active
UNION ALL
SELECT 'warning', 'this replica', format('It has %s of received WAL to replay.', pg_size_pretty(behind)),
  'Look for paused replay (pg_wal_replay_resume), long queries that block it, and a slow disk.', behind
FROM pg_wal_lsn_diff(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn()) behind
WHERE pg_is_in_recovery() AND behind >= 2 ^ 24
UNION ALL
SELECT 'warning', 'this replica', 'It is not streaming from a primary.',
  'Unless it is fed from an archive, check primary_conninfo and its log.', 0
WHERE pg_is_in_recovery() AND NOT EXISTS (SELECT FROM pg_stat_wal_receiver)
UNION ALL
SELECT 'unknown', NULL, 'This login cannot see how far the replicas are behind.', format('GRANT pg_monitor TO %I;', current_user), 0
FROM pg_stat_replication WHERE state IS NULL HAVING count(*) > 0
