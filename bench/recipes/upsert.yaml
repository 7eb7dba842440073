name: upsert
inputs:
  source: { required: true }
steps:
  - id: rows
    file.read: { path: =input.source }
  - for: row
    in: =rows
    do:
      - db.upsert: { table: contacts, key: id, record: =row }
