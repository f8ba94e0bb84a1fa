WITH sequences AS MATERIALIZED (
  SELECT c.oid, s.seqincrement > 0 AS rises, s.seqmin, s.seqmax, s.seqtypid, LAST_VALUE_OF(c.oid) AS last_value,
    has_sequence_privilege(c.oid, 'SELECT, USAGE') AS is_readable
  FROM pg_sequence s JOIN pg_class c ON c.oid = s.seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE NOT s.seqcycle AND c.relpersistence <> 't' AND IS_SHOWN(c.oid)
)
SELECT CASE WHEN used >= 0.9 THEN 'critical' ELSE 'warning' END AS severity, s.oid::regclass::text AS object,
  format('%s%% of its values are used; inserts fail after %s.', floor(100 * used), bound) AS finding,
  concat_ws(' ',
    CASE WHEN fed.attname IS NOT NULL THEN format('ALTER TABLE %s ALTER COLUMN %I TYPE bigint;', fed.attrelid::regclass, fed.attname) END,
    format('ALTER SEQUENCE %s AS bigint NO %s;', s.oid::regclass, CASE WHEN rises THEN 'MAXVALUE' ELSE 'MINVALUE' END),
    CASE WHEN fed.attname IS NOT NULL THEN '-- rewrites the table; widen the columns that refer to it too' END) AS fix,
  used AS weight
FROM sequences s
-- The narrowest column that it fills, by identity or by default, may end before the sequence does.
LEFT JOIN LATERAL (
  SELECT a.attrelid, a.attname, (2::numeric ^ (8 * a.attlen - 1))::bigint - 1 AS most
  FROM (
    SELECT refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = s.oid AND deptype = 'i'
    UNION ALL
    SELECT adrelid, adnum FROM pg_depend JOIN pg_attrdef ON pg_attrdef.oid = objid
    WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = s.oid
  ) uses
  JOIN pg_attribute a ON a.attrelid = refobjid AND a.attnum = refobjsubid
  WHERE s.last_value IS NOT NULL AND a.atttypid IN ('int2'::regtype, 'int4'::regtype) AND IS_SHOWN(a.attrelid)
  ORDER BY a.attlen, a.attinhcount
  LIMIT 1
) fed ON true,
LATERAL (SELECT CASE WHEN rises THEN least(seqmax, fed.most) ELSE greatest(seqmin, -fed.most - 1) END AS bound,
  CASE WHEN rises THEN seqmin ELSE seqmax END::numeric AS origin) ends,
LATERAL (SELECT (last_value - origin) / nullif(bound - origin, 0) AS used) share
WHERE used >= 0.75
UNION ALL
SELECT 'unknown', NULL, format('This login cannot read %s of the sequences.', count(*)),
  format('GRANT SELECT ON ALL SEQUENCES IN SCHEMA … TO %I;', current_user), 0
FROM sequences WHERE NOT is_readable HAVING count(*) > 0
