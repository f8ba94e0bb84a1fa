SELECT 'warning' AS severity, quote_ident(datname) AS object,
  format('%s%% of block reads are found in shared_buffers (%s).', PERCENT(blks_hit, blks_hit + blks_read),
    current_setting('shared_buffers')) AS finding,
  'Index the queries that read the most blocks, or raise shared_buffers toward a quarter of memory.' AS fix, 0 AS weight
FROM pg_stat_database
-- Filling an empty cache misses too, so the reads must have filled it several times.
WHERE datname = current_database() AND blks_hit < 0.95 * (blks_hit + blks_read)
  AND blks_read > 4 * pg_size_bytes(current_setting('shared_buffers')) / current_setting('block_size')::int
