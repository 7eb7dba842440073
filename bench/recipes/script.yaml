inputs:
  source: { type: text }
steps:
  - id: rows
    file.read: { path: =input.source }
  - for: row
    in: =rows
    do:
      - id: contact
        script.run:
          language: javascript
          input: =row
          code: |
            return { id: input.id, emails: input.emails.toLowerCase().split("|") };
      - file.write: { path: galley.jsonl, record: =contact }
