kind: source
name: firestore-source
type: firestore
project: ${FIRESTORE_PROJECT}
database: ${FIRESTORE_DATABASE:}
---
kind: tool
name: get_documents
type: firestore-get-documents
source: firestore-source
---
kind: tool
name: add_documents
type: firestore-add-documents
source: firestore-source
---
kind: tool
name: update_document
type: firestore-update-document
source: firestore-source
---
kind: tool
name: list_collections
type: firestore-list-collections
source: firestore-source
---
kind: tool
name: delete_documents
type: firestore-delete-documents
source: firestore-source
---
kind: tool
name: query_collection
type: firestore-query-collection
source: firestore-source
---
kind: tool
name: get_rules
type: firestore-get-rules
source: firestore-source
---
kind: tool
name: validate_rules
type: firestore-validate-rules
source: firestore-source
---
kind: toolset
name: security
tools:
  - get_rules
  - validate_rules
---
kind: group
name: data
description: Query the database and list what it holds.
tools:
  - get_documents
  - add_documents
  - update_document
  - delete_documents
  - query_collection
  - list_collections
