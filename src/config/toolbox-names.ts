// The names that MCP Toolbox 1.12.0 knows, so that one which Sluice lacks is not reported as a typo.

const words = (text: string): readonly string[] => text.trim().split(/\s+/);

export const TOOLBOX_PREBUILTS = words(`
  alloydb-omni alloydb-postgres alloydb-postgres-admin alloydb-postgres-observability bigquery clickhouse
  cloud-healthcare cloud-sql-mssql cloud-sql-mssql-admin cloud-sql-mssql-observability cloud-sql-mysql
  cloud-sql-mysql-admin cloud-sql-mysql-observability cloud-sql-postgres cloud-sql-postgres-admin
  cloud-sql-postgres-observability cloud-storage conversational-analytics-with-data-agent dataplex
  dataproc elasticsearch falkordb firestore looker looker-conversational-analytics looker-dev mindsdb
  mssql mysql neo4j oceanbase oracledb postgres serverless-spark singlestore snowflake spanner
  spanner-postgres sqlite
`);

export const TOOLBOX_SOURCE_TYPES = words(`
  alloydb-admin alloydb-postgres arcadedb bigquery bigtable cassandra clickhouse
  cloud-gemini-data-analytics cloud-healthcare cloud-logging-admin cloud-monitoring cloud-sql-admin
  cloud-sql-mssql cloud-sql-mysql cloud-sql-postgres cloud-storage cockroachdb couchbase databaseinsights
  datalineage dataplex dataproc dgraph elasticsearch falkordb firebird firestore http looker mindsdb
  mongodb mssql mysql neo4j oceanbase oracle postgres redis scylladb serverless-spark singlestore
  snowflake spanner sqlite tidb trino valkey yugabytedb
`);

export const TOOLBOX_TOOL_TYPES = words(`
  alloydb-ai-nl alloydb-create-cluster alloydb-create-instance alloydb-create-user alloydb-get-cluster
  alloydb-get-instance alloydb-get-user alloydb-list-clusters alloydb-list-instances alloydb-list-users
  alloydb-wait-for-operation arcadedb-execute-cypher arcadedb-execute-sql bigquery-analyze-contribution
  bigquery-conversational-analytics bigquery-execute-sql bigquery-forecast bigquery-get-dataset-info
  bigquery-get-table-info bigquery-list-dataset-ids bigquery-list-table-ids bigquery-search-catalog
  bigquery-sql bigtable-create-cluster bigtable-create-instance bigtable-create-logical-view
  bigtable-create-materialized-view bigtable-create-table bigtable-delete-cluster bigtable-delete-instance
  bigtable-delete-logical-view bigtable-delete-materialized-view bigtable-delete-table
  bigtable-get-cluster bigtable-get-instance bigtable-get-logical-view bigtable-get-materialized-view
  bigtable-get-table bigtable-list-clusters bigtable-list-instances bigtable-list-logical-views
  bigtable-list-materialized-views bigtable-list-schemas bigtable-list-tables bigtable-sql
  bigtable-update-cluster bigtable-update-instance bigtable-update-logical-view
  bigtable-update-materialized-view bigtable-update-table cassandra-cql clickhouse-execute-sql
  clickhouse-list-databases clickhouse-list-tables clickhouse-sql cloud-gemini-data-analytics-query
  cloud-healthcare-fhir-fetch-page cloud-healthcare-fhir-patient-everything
  cloud-healthcare-fhir-patient-search cloud-healthcare-get-dataset cloud-healthcare-get-dicom-store
  cloud-healthcare-get-dicom-store-metrics cloud-healthcare-get-fhir-resource
  cloud-healthcare-get-fhir-store cloud-healthcare-get-fhir-store-metrics
  cloud-healthcare-list-dicom-stores cloud-healthcare-list-fhir-stores
  cloud-healthcare-retrieve-rendered-dicom-instance cloud-healthcare-search-dicom-instances
  cloud-healthcare-search-dicom-series cloud-healthcare-search-dicom-studies
  cloud-logging-admin-list-log-names cloud-logging-admin-list-resource-types
  cloud-logging-admin-query-logs cloud-monitoring-query-prometheus cloud-sql-admin-execute-many
  cloud-sql-admin-sql-many cloud-sql-clone-instance cloud-sql-connect-gce cloud-sql-create-backup
  cloud-sql-create-database cloud-sql-create-users cloud-sql-get-instance cloud-sql-list-databases
  cloud-sql-list-instances cloud-sql-mssql-create-instance cloud-sql-mysql-create-instance
  cloud-sql-postgres-create-instance cloud-sql-restore-backup cloud-sql-wait-for-operation
  cloud-storage-copy-object cloud-storage-create-bucket cloud-storage-delete-bucket
  cloud-storage-delete-object cloud-storage-download-object cloud-storage-get-bucket-iam-policy
  cloud-storage-get-bucket-metadata cloud-storage-get-object-metadata cloud-storage-list-buckets
  cloud-storage-list-objects cloud-storage-move-object cloud-storage-read-object
  cloud-storage-upload-object cloud-storage-write-object cockroachdb-execute-sql cockroachdb-list-schemas
  cockroachdb-list-tables cockroachdb-sql conversational-analytics-ask-data-agent
  conversational-analytics-get-data-agent-info conversational-analytics-list-accessible-data-agents
  couchbase-sql databaseinsights-get-advanced-aggregated-query-stats
  databaseinsights-get-advanced-aggregated-wait-event-stats
  databaseinsights-get-advanced-time-series-query-stats
  databaseinsights-get-advanced-time-series-wait-event-stats databaseinsights-get-index-recommendations
  dataform-compile-local datalineage-search-lineage dataplex-check-data-quality dataplex-create-data-asset
  dataplex-create-data-product dataplex-discover-metadata dataplex-generate-data-insights
  dataplex-generate-data-profile dataplex-get-data-asset dataplex-get-data-insights
  dataplex-get-data-product dataplex-get-data-profile dataplex-get-data-quality-results
  dataplex-get-discovery-results dataplex-get-operation dataplex-get-run-status dataplex-list-data-assets
  dataplex-list-data-products dataplex-lookup-context dataplex-lookup-entry dataplex-search-aspect-types
  dataplex-search-dq-scans dataplex-search-entries dataplex-update-data-asset dataplex-update-data-product
  dataplex-update-data-product-aspects dataproc-get-cluster dataproc-get-job dataproc-list-clusters
  dataproc-list-jobs dgraph-dql elasticsearch-esql elasticsearch-execute-esql falkordb-cypher
  falkordb-execute-cypher falkordb-list-graphs falkordb-schema firebird-execute-sql firebird-sql
  firestore-add-documents firestore-delete-documents firestore-get-documents firestore-get-rules
  firestore-list-collections firestore-mongodb-execute-mql firestore-mongodb-get-schema firestore-query
  firestore-query-collection firestore-update-document firestore-validate-rules http
  looker-add-dashboard-element looker-add-dashboard-filter looker-conversational-analytics
  looker-create-agent looker-create-dashboard-layout looker-create-git-branch
  looker-create-project-directory looker-create-project-file looker-create-view-from-table
  looker-delete-agent looker-delete-git-branch looker-delete-project-directory looker-delete-project-file
  looker-dev-mode looker-generate-embed-url looker-get-agent looker-get-connection-databases
  looker-get-connection-schemas looker-get-connection-table-columns looker-get-connection-tables
  looker-get-connections looker-get-dashboard looker-get-dashboards looker-get-dimensions
  looker-get-explores looker-get-field-value-suggestions looker-get-filters looker-get-git-branch
  looker-get-lookml-tests looker-get-looks looker-get-measures looker-get-models looker-get-parameters
  looker-get-project-directories looker-get-project-file looker-get-project-files looker-get-projects
  looker-health-analyze looker-health-pulse looker-health-vacuum looker-list-agents
  looker-list-git-branches looker-make-dashboard looker-make-look looker-query looker-query-sql
  looker-query-url looker-run-dashboard looker-run-look looker-run-lookml-tests looker-switch-git-branch
  looker-update-agent looker-update-dashboard-element looker-update-dashboard-layout-component
  looker-update-project-file looker-validate-project mindsdb-execute-sql mindsdb-sql mongodb-aggregate
  mongodb-delete-many mongodb-delete-one mongodb-find mongodb-find-one mongodb-insert-many
  mongodb-insert-one mongodb-update-many mongodb-update-one mssql-execute-sql mssql-list-tables mssql-sql
  mysql-execute-sql mysql-get-query-plan mysql-list-active-queries mysql-list-all-locks
  mysql-list-table-fragmentation mysql-list-table-stats mysql-list-tables
  mysql-list-tables-missing-unique-indexes mysql-show-query-stats mysql-sql neo4j-cypher
  neo4j-execute-cypher neo4j-schema oceanbase-execute-sql oceanbase-sql oracle-execute-sql oracle-sql
  postgres-database-overview postgres-execute-sql postgres-get-column-cardinality
  postgres-list-active-queries postgres-list-available-extensions postgres-list-database-stats
  postgres-list-indexes postgres-list-installed-extensions postgres-list-locks postgres-list-pg-settings
  postgres-list-publication-tables postgres-list-query-stats postgres-list-roles postgres-list-schemas
  postgres-list-sequences postgres-list-stored-procedure postgres-list-table-stats postgres-list-tables
  postgres-list-tablespaces postgres-list-triggers postgres-list-views postgres-long-running-transactions
  postgres-replication-stats postgres-sql postgres-upgrade-precheck redis scylladb-cql
  serverless-spark-cancel-batch serverless-spark-create-pyspark-batch serverless-spark-create-spark-batch
  serverless-spark-get-batch serverless-spark-get-session serverless-spark-get-session-template
  serverless-spark-list-batches serverless-spark-list-sessions singlestore-execute-sql singlestore-sql
  snowflake-execute-sql snowflake-sql spanner-execute-sql spanner-list-graphs spanner-list-tables
  spanner-search-catalog spanner-sql sqlite-execute-sql sqlite-sql tidb-execute-sql tidb-sql
  trino-execute-sql trino-sql valkey vector-assist-apply-spec vector-assist-define-spec
  vector-assist-delete-spec vector-assist-generate-query vector-assist-get-spec
  vector-assist-improve-query-recall vector-assist-list-specs vector-assist-modify-spec wait
  yugabytedb-sql
`);
