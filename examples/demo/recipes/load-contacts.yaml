name: load-contacts
steps:
  - id: rows
    file.read: { path: contacts.csv }
  - for: row
    in: =rows
    do:
      - if: =row.email.blank()
        then:
          - skip: Contact ${row.id} has no e-mail address
      - set:
          email: =row.email.strip().downcase()
      - db.upsert:
          table: contacts
          key: id
          create: true
          record:
            id: =row.id
            name: ${row.first_name} ${row.last_name}
            email: =email
            zip: =row.zip
