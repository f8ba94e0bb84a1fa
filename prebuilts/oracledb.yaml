kind: source
name: oracle-source
type: oracle
connectionString: ${ORACLE_CONNECTION_STRING}
walletLocation: ${ORACLE_WALLET:}
user: ${ORACLE_USERNAME}
password: ${ORACLE_PASSWORD}
useOCI: ${ORACLE_USE_OCI:false}
---
kind: tool
name: execute_sql
type: oracle-execute-sql
source: oracle-source
description: Run an Oracle statement and return its rows.
---
kind: tool
name: list_tables
type: oracle-sql
source: oracle-source
description: List the login's own tables with their size, row count and the date of their statistics.
readOnly: true
parameters:
  - name: table_names_csv
    type: string
    description: Table names separated by commas. Empty means all.
    default: ""
statement: |
  SELECT t.table_name,
    (SELECT SUM(s.bytes) FROM user_segments s WHERE s.segment_name = t.table_name) AS segment_size_bytes,
    t.num_rows, t.last_analyzed
  FROM user_tables t
  WHERE TRIM(:table_names_csv) IS NULL
    OR INSTR(',' || UPPER(REPLACE(:table_names_csv, ' ')) || ',', ',' || UPPER(REPLACE(t.table_name, ' ')) || ',') > 0
  ORDER BY t.table_name
---
kind: tool
name: list_active_sessions
type: oracle-sql
source: oracle-source
description: List the other sessions that are working now, with what each runs and waits for.
readOnly: true
statement: |
  SELECT s.sid, s.serial#, s.username, s.osuser, s.program, s.status, s.wait_class, s.event, q.sql_text
  FROM v$session s
  LEFT JOIN v$sql q ON q.sql_id = s.sql_id AND q.child_number = s.sql_child_number
  WHERE s.type = 'USER' AND s.status = 'ACTIVE' AND s.sid <> SYS_CONTEXT('USERENV', 'SID')
  ORDER BY s.last_call_et DESC
---
kind: tool
name: get_query_plan
type: oracle-sql
source: oracle-source
description: Show how Oracle would run a statement, without running it.
readOnly: true
templateParameters:
  - name: query
    type: string
    description: The statement to plan, without EXPLAIN PLAN.
    raw: true
statement: EXPLAIN PLAN FOR {{.query}}
---
kind: tool
name: list_top_sql_by_resource
type: oracle-sql
source: oracle-source
description: List the cached statements that have used the most of a resource.
readOnly: true
parameters:
  - name: metric
    type: string
    description: One of elapsed_time, cpu_time, buffer_gets, disk_reads and executions.
    default: elapsed_time
    allowedValues: ["(?i)elapsed_time|cpu_time|buffer_gets|disk_reads|executions"]
  - name: limit
    type: integer
    description: How many statements to list.
    default: 5
statement: |
  SELECT sql_id, executions, buffer_gets, disk_reads,
    ROUND(cpu_time / 1e6, 3) AS cpu_seconds, ROUND(elapsed_time / 1e6, 3) AS elapsed_seconds
  FROM v$sqlstats
  ORDER BY CASE LOWER(:metric)
    WHEN 'cpu_time' THEN cpu_time WHEN 'buffer_gets' THEN buffer_gets
    WHEN 'disk_reads' THEN disk_reads WHEN 'executions' THEN executions ELSE elapsed_time END DESC
  FETCH FIRST :limit ROWS ONLY
---
kind: tool
name: list_tablespace_usage
type: oracle-sql
source: oracle-source
description: List the tablespaces with their size and free space, fullest first.
readOnly: true
statement: |
  SELECT tablespace_name, ROUND(SUM(total) / 1048576, 2) AS total_mb, ROUND(SUM(unused) / 1048576, 2) AS free_mb,
    ROUND(100 - 100 * SUM(unused) / NULLIF(SUM(total), 0), 2) AS used_pct
  FROM (
    SELECT tablespace_name, bytes AS total, 0 AS unused FROM dba_data_files
    UNION ALL
    SELECT tablespace_name, 0, bytes FROM dba_free_space
  )
  GROUP BY tablespace_name
  ORDER BY used_pct DESC NULLS LAST
---
kind: tool
name: list_invalid_objects
type: oracle-sql
source: oracle-source
description: List the views, packages and other objects that need compiling again.
readOnly: true
statement: |
  SELECT owner, object_type, object_name, status
  FROM all_objects
  WHERE status = 'INVALID'
  ORDER BY owner, object_type, object_name
---
kind: group
name: oracle_database_tools
description: Query an Oracle database, and look at its sessions, plans, storage and invalid objects.
tools:
  - execute_sql
  - list_tables
  - list_active_sessions
  - get_query_plan
  - list_top_sql_by_resource
  - list_tablespace_usage
  - list_invalid_objects
