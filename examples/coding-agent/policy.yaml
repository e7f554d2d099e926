schemaVersion: "1"
mode: enforce
defaultEffect: deny
rules:
  - id: work-on-the-code
    effect: allow
    when: { server.id: repo, tool.name: [list_directory, read_text_file, write_file] }

  - id: read-private-files
    effect: allow
    when: { server.id: private, tool.name: [list_directory, read_text_file] }
    addLabels: [private]

  - id: comment
    effect: allow
    when: { server.id: tracker, tool.name: post_comment }

  # It never looks at the comment, so no encoding gets past it.
  - id: keep-private-files-in
    effect: deny
    when: { server.id: tracker, labels: { containsAny: [private] } }
    message: This task has read private files, so it can no longer post.
