kind: source
name: elasticsearch-source
type: elasticsearch
addresses:
  - ${ELASTICSEARCH_HOST}
apikey: ${ELASTICSEARCH_APIKEY}
---
kind: tool
name: execute_esql_query
type: elasticsearch-execute-esql
source: elasticsearch-source
description: >-
  Run an ES|QL query and return its rows. Start with FROM and an index pattern, then chain commands with "|":
  FROM logs-* | WHERE status >= 500 | STATS errors = COUNT(*) BY host | SORT errors DESC | LIMIT 10.
  To list indices: FROM * METADATA _index | STATS COUNT(*) BY _index. To see fields: FROM name | LIMIT 1.
---
kind: toolset
name: elasticsearch-tools
tools: [execute_esql_query]
