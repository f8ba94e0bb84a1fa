-- A run holds a connection under its own name for as long as it needs its clones.
SELECT d.datname AS name
FROM pg_database d
WHERE d.datname ~ '^sluice_eval_[0-9a-f]{16}_[0-9]+$' AND pg_has_role(d.datdba, 'USAGE')
  AND (left(d.datname, 28) = $1
    OR NOT EXISTS (SELECT FROM pg_stat_activity a WHERE a.application_name = left(d.datname, 28)))
