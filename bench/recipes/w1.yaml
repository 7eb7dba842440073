name: w1
inputs:
  source: { required: true }
steps:
  - id: rows
    file.read: { path: =input.source }
  - for: row
    in: =rows
    do:
      - file.write:
          path: galley.jsonl
          record:
            type: configuration/entityTypes/Individual
            attributes:
              FirstName: [{ value: =row.first_name }]
              LastName: [{ value: =row.last_name }]
              Email: '=row.emails.split("|").map(e => {value: {Email: [{value: e.downcase()}]}})'
              Phone: '=row.phones.split("|").map(p => {value: {Number: [{value: p}]}})'
              Address:
                - value:
                    AddressLine1: [{ value: =row.street }]
                    City: [{ value: =row.city }]
                    StateProvince: [{ value: =row.state }]
                    Zip5: [{ value: =row.zip }]
                    Country: [{ value: =row.country }]
            crosswalks:
              - type: configuration/sources/${row.source}
                value: =row.id
