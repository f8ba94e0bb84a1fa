sources:
  workspace:
    kind: workspace
    roots: ${WORKSPACE_ROOTS}
    groups: ${WORKSPACE_GROUPS:file,multi,dir,search,user}
    allowAnonymous: ${WORKSPACE_ALLOW_ANONYMOUS:false}
    browser: ${WORKSPACE_BROWSER:""}
tools:
  read_file: { kind: workspace-read-file, source: workspace }
  write_file: { kind: workspace-write-file, source: workspace }
  append_to_file: { kind: workspace-append-to-file, source: workspace }
  edit_file: { kind: workspace-edit-file, source: workspace }
  delete_file: { kind: workspace-delete-file, source: workspace }
  copy_file: { kind: workspace-copy-file, source: workspace }
  move_file: { kind: workspace-move-file, source: workspace }
  get_file_info: { kind: workspace-get-file-info, source: workspace }
  path_exists: { kind: workspace-path-exists, source: workspace }
  diff_files: { kind: workspace-diff-files, source: workspace }
  calculate_checksum: { kind: workspace-calculate-checksum, source: workspace }
  create_symlink: { kind: workspace-create-symlink, source: workspace }
  compress_files: { kind: workspace-compress-files, source: workspace }
  extract_archive: { kind: workspace-extract-archive, source: workspace }
  read_multiple_files: { kind: workspace-read-multiple-files, source: workspace }
  write_multiple_files: { kind: workspace-write-multiple-files, source: workspace }
  find_replace_in_files: { kind: workspace-find-replace-in-files, source: workspace }
  path_exists_batch: { kind: workspace-path-exists-batch, source: workspace }
  get_multiple_file_info: { kind: workspace-get-multiple-file-info, source: workspace }
  delete_files: { kind: workspace-delete-files, source: workspace }
  copy_paths: { kind: workspace-copy-paths, source: workspace }
  move_paths: { kind: workspace-move-paths, source: workspace }
  list_directory: { kind: workspace-list-directory, source: workspace }
  directory_tree: { kind: workspace-directory-tree, source: workspace }
  create_directory: { kind: workspace-create-directory, source: workspace }
  delete_directory: { kind: workspace-delete-directory, source: workspace }
  search_files: { kind: workspace-search-files, source: workspace }
  grep_files: { kind: workspace-grep-files, source: workspace }
  ask_user: { kind: workspace-ask-user, source: workspace }
  get_user_response: { kind: workspace-get-user-response, source: workspace }
  update_dialog: { kind: workspace-update-dialog, source: workspace }
  cancel_ask_user: { kind: workspace-cancel-ask-user, source: workspace }
  rest: { kind: workspace-rest, source: workspace }
  notify_user: { kind: workspace-notify-user, source: workspace }
  get_working_directory: { kind: workspace-get-working-directory, source: workspace }
  run_command: { kind: workspace-run-command, source: workspace }
  open_in_app: { kind: workspace-open-in-app, source: workspace }
  get_env: { kind: workspace-get-env, source: workspace }
  http_request: { kind: workspace-http-request, source: workspace }
  download_file: { kind: workspace-download-file, source: workspace }
  list_processes: { kind: workspace-list-processes, source: workspace }
  get_system_info: { kind: workspace-get-system-info, source: workspace }
  clipboard_read: { kind: workspace-clipboard-read, source: workspace }
  clipboard_write: { kind: workspace-clipboard-write, source: workspace }
  export_query:
    kind: workspace-export-query
    source: workspace
    database: ${WORKSPACE_EXPORT_SOURCE:""}
---
kind: group
name: file
description: Read, write, edit, copy, move and pack single files.
tools:
  - read_file
  - write_file
  - append_to_file
  - edit_file
  - delete_file
  - copy_file
  - move_file
  - get_file_info
  - path_exists
  - diff_files
  - calculate_checksum
  - create_symlink
  - compress_files
  - extract_archive
---
kind: group
name: multi
description: Work on many files in one call.
tools:
  - read_multiple_files
  - write_multiple_files
  - find_replace_in_files
  - path_exists_batch
  - get_multiple_file_info
  - delete_files
  - copy_paths
  - move_paths
---
kind: group
name: dir
description: List, create and delete directories.
tools:
  - list_directory
  - directory_tree
  - create_directory
  - delete_directory
---
kind: group
name: search
description: Find files by name or content.
tools:
  - search_files
  - grep_files
---
kind: group
name: user
description: Ask and notify the user.
tools:
  - ask_user
  - get_user_response
  - update_dialog
  - cancel_ask_user
  - rest
  - notify_user
---
kind: group
name: exec
description: Run commands. Served only if WORKSPACE_GROUPS names it.
tools:
  - get_working_directory
  - run_command
  - open_in_app
  - get_env
---
kind: group
name: system
description: Web requests, processes and the clipboard. Served only if WORKSPACE_GROUPS names it.
tools:
  - http_request
  - download_file
  - list_processes
  - get_system_info
  - clipboard_read
  - clipboard_write
---
kind: group
name: export
description: Export a query to a file. Served only if WORKSPACE_EXPORT_SOURCE names a SQL source.
tools:
  - export_query
