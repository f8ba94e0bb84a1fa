-- Whether a query made of the names in $1 can only read. Every object of such a name counts, in any schema,
-- along with whatever its views and policies refer to.
WITH RECURSIVE trees (relation, tree) AS NOT MATERIALIZED (
  SELECT ev_class, ev_action::text FROM pg_catalog.pg_rewrite WHERE ev_type = '1'
  UNION ALL
  SELECT polrelid, polqual::text FROM pg_catalog.pg_policy
),
relations (oid) AS (
  SELECT oid FROM pg_catalog.pg_class WHERE relname = ANY ($1::name[])
  UNION
  SELECT reached.oid FROM relations, LATERAL (
    SELECT (regexp_matches(tree, ':relid (\d+)', 'g'))[1]::oid FROM trees WHERE relation = relations.oid
    UNION ALL
    SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = relations.oid
  ) reached (oid)
),
reached_trees AS (SELECT tree FROM trees JOIN relations ON relations.oid = trees.relation),
functions (oid) AS (
  SELECT oid FROM pg_catalog.pg_proc WHERE proname = ANY ($1::name[])
  UNION SELECT (regexp_matches(tree, ':\w*(?:funcid|fnoid) (\d+)', 'g'))[1]::oid FROM reached_trees
  -- Operators and casts call functions without naming them. Objects below 16384 are Postgres's own.
  UNION SELECT oprcode::oid FROM pg_catalog.pg_operator WHERE oid >= 16384 AND oprname = ANY ($2::name[])
  UNION SELECT castfunc FROM pg_catalog.pg_cast WHERE oid >= 16384
)
SELECT NOT EXISTS (
  SELECT FROM functions JOIN pg_catalog.pg_proc p USING (oid) JOIN pg_catalog.pg_language l ON l.oid = p.prolang
  -- A function written in SQL can call a volatile one whatever its own label says.
  WHERE p.provolatile = 'v' OR (p.oid >= 16384 AND (l.lanname NOT IN ('c', 'internal') OR p.prokind = 'a'))
    OR p.proname ~ '_to_xml|^ts_(stat|rewrite)$|^crosstab|^connectby|current_xact_id$|^txid_current$'
) AND NOT EXISTS (
  SELECT FROM relations JOIN pg_catalog.pg_class c USING (oid) WHERE c.relkind = 'f'
) AND NOT EXISTS (
  SELECT FROM reached_trees WHERE tree ~ 'ROWMARKCLAUSE|COERCETODOMAIN'
) AND NOT EXISTS (
  -- A cast to a domain runs its checks.
  SELECT FROM pg_catalog.pg_type WHERE typname = ANY ($1::name[]) AND typtype = 'd'
) AS plain
