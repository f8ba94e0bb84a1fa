-- Replaces the session's hypothetical indexes, and gives their size. CASE makes the reset come first.
SELECT CASE WHEN EXTENSION_SCHEMA.hypopg_reset()::text IS NOT NULL THEN (
  SELECT sum(EXTENSION_SCHEMA.hypopg_relation_size(made.indexrelid))::float8
  FROM json_array_elements_text($1::text::json) definition, EXTENSION_SCHEMA.hypopg_create_index(definition) made
) END AS bytes
