SELECT a.attname AS column_name,
       CASE WHEN a.attidentity <> '' THEN 'identity'
            WHEN a.attgenerated <> '' THEN 'generated as ' || pg_get_expr(d.adbin, d.adrelid, true)
            -- The column's type already says what a literal is cast to.
            ELSE regexp_replace(pg_get_expr(d.adbin, d.adrelid, true), '^(''[^'']*'')::[\w ."]+$', '\1') END AS default_value,
       (SELECT json_agg(enumlabel ORDER BY enumsortorder)
        FROM pg_catalog.pg_enum
        WHERE enumtypid IN (t.oid, t.typelem, t.typbasetype)) AS allowed_values,
       -- pg_stats itself withholds what grants or row-level security keep from the role.
       (SELECT to_json(s.most_common_vals::text::text[])
        FROM pg_catalog.pg_stats s
        WHERE t.typcategory = 'S' AND s.schemaname = $1 AND s.tablename = $2 AND s.attname = a.attname
          AND CASE WHEN s.n_distinct < 0 THEN -s.n_distinct * c.reltuples ELSE s.n_distinct END <= 250
          -- A few repeats among names or addresses say nothing about the column.
          AND (SELECT sum(share) FROM unnest(s.most_common_freqs) AS share) >= (1 - s.null_frac) / 2
        ORDER BY s.inherited DESC
        LIMIT 1) AS common_values,
       CASE WHEN c.relkind IN ('r', 'm') THEN c.reltuples::bigint END AS row_estimate
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
WHERE n.nspname = $1 AND c.relname = $2
