kind: source
name: bigquery-source
type: bigquery
project: ${BIGQUERY_PROJECT}
location: ${BIGQUERY_LOCATION:}
readOnly: ${BIGQUERY_READONLY:}
writeMode: ${BIGQUERY_WRITE_MODE:}
useClientOAuth: ${BIGQUERY_USE_CLIENT_OAUTH:false}
scopes: ${BIGQUERY_SCOPES:}
maxQueryResultRows: ${BIGQUERY_MAX_QUERY_RESULT_ROWS:50}
impersonateServiceAccount: ${BIGQUERY_IMPERSONATE_SERVICE_ACCOUNT:}
maximumBytesBilled: ${BIGQUERY_MAXIMUM_BYTES_BILLED:0}
apiEndpoint: ${BIGQUERY_ENDPOINT:}
---
kind: tool
name: analyze_contribution
type: bigquery-analyze-contribution
source: bigquery-source
---
kind: tool
name: ask_data_insights
type: bigquery-conversational-analytics
source: bigquery-source
---
kind: tool
name: execute_sql
type: bigquery-execute-sql
source: bigquery-source
---
kind: tool
name: forecast
type: bigquery-forecast
source: bigquery-source
---
kind: tool
name: get_dataset_info
type: bigquery-get-dataset-info
source: bigquery-source
---
kind: tool
name: get_table_info
type: bigquery-get-table-info
source: bigquery-source
---
kind: tool
name: list_dataset_ids
type: bigquery-list-dataset-ids
source: bigquery-source
---
kind: tool
name: list_table_ids
type: bigquery-list-table-ids
source: bigquery-source
---
kind: tool
name: search_catalog
type: bigquery-search-catalog
source: bigquery-source
---
kind: group
name: data
description: Query the database and list what it holds.
tools:
  - execute_sql
  - list_dataset_ids
  - list_table_ids
  - get_dataset_info
  - get_table_info
  - search_catalog
---
kind: group
name: analytics
description: Forecast, explain changes and ask questions in plain words.
tools:
  - analyze_contribution
  - ask_data_insights
  - forecast
  - search_catalog
