name: join
inputs:
  source: { required: true }
  sql: { required: true }
  engine: { default: duckdb }
steps:
  - id: totals
    sql.query:
      engine: =input.engine
      files: { contacts: =input.source, sources: sources.csv }
      sql: =input.sql
  - for: row
    in: =totals
    do:
      - file.write: { path: galley.jsonl, record: =row }
