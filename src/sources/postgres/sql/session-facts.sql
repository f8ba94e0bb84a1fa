SELECT pg_catalog.pg_backend_pid() AS pid,
  pg_catalog.current_setting('datestyle') AS date_style,
  pg_catalog.current_setting('extra_float_digits') AS float_digits,
  pg_catalog.current_setting('bytea_output') AS bytea_output,
  pg_catalog.current_setting('standard_conforming_strings') AS standard_strings,
  pg_catalog.current_setting('server_encoding') AS encoding
