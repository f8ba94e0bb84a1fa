SELECT file FROM glob($1) WHERE regexp_matches(file, '(?i)\.(parquet|(csv|tsv|json|jsonl|ndjson)(\.gz|\.zst)?)$')
ORDER BY length(file), file
LIMIT 200
