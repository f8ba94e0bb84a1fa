-- Autovacuum freezes at these ages by itself, so only an age well past them shows that it is failing to.
SELECT CASE WHEN age > 1500000000 THEN 'critical' ELSE 'warning' END AS severity, quote_ident(datname) AS object,
  format('Its oldest unfrozen %s ID is %s old. Writes stop near 2.1 billion.', kind, age) AS finding,
  format('End old transactions, prepared transactions and unused replication slots; then, in %I: VACUUM (FREEZE);', datname) AS fix,
  age AS weight
FROM pg_database, LATERAL (VALUES
  ('transaction', age(datfrozenxid), 'autovacuum_freeze_max_age'),
  ('multixact', mxid_age(datminmxid), 'autovacuum_multixact_freeze_max_age')
) ages(kind, age, setting)
WHERE age > least(1.5 * current_setting(setting)::bigint, 1000000000)
