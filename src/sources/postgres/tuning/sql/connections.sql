SELECT CASE WHEN count(*) >= 0.9 * most THEN 'critical' ELSE 'warning' END AS severity, 'max_connections' AS object,
  format('%s of %s connections are in use.', count(*), most) AS finding,
  'Make the pools of clients smaller, or put a pooler such as PgBouncer in front.' AS fix, 'Infinity'::float8 AS weight
FROM pg_stat_activity, CAST(current_setting('max_connections') AS int) most
WHERE IS_CLIENT()
GROUP BY most HAVING count(*) >= 0.75 * most
UNION ALL
SELECT 'warning', 'pid ' || pid,
  format('%s has been idle in a transaction for %s, which keeps its locks and holds back vacuum.',
    usename, date_trunc('second', now() - state_change)),
  format('SELECT pg_terminate_backend(%s); -- idle_in_transaction_session_timeout prevents it', pid),
  extract(epoch FROM now() - state_change)
FROM pg_stat_activity
WHERE starts_with(state, 'idle in transaction') AND now() - state_change > interval '5 minutes'
UNION ALL
SELECT 'warning', 'pid ' || pid, format('%s waits for a lock, behind pid %s.', usename, array_to_string(pg_blocking_pids(pid), ', ')),
  'Commit or end the transaction that holds the lock.', extract(epoch FROM now() - query_start)
FROM pg_stat_activity
WHERE wait_event_type = 'Lock' AND now() - query_start > interval '30 seconds'
UNION ALL
SELECT 'unknown', NULL, format('This login cannot see what %s other sessions are doing.', count(*)),
  format('GRANT pg_monitor TO %I;', current_user), 0
FROM pg_stat_activity WHERE IS_CLIENT() AND backend_type IS NULL HAVING count(*) > 0
