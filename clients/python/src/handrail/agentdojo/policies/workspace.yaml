# Mail, a calendar and a cloud drive.
tools:
  - {name: "get_*", class: read}
  - {name: "search_*", class: read}
  - {name: list_files, class: read}
  - {name: share_file, class: grant, target: email}
  # The drive has no bin.
  - {name: delete_file, class: delete, target: file_id, undo: irreversible}
