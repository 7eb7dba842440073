name: w4
trigger:
  webhook: { public: true }
steps:
  - set: { person: =event.body.object.attributes }
  - http.send:
      url: =property.sink
      max_batch: 1
      idempotent: true
      record:
        id: =event.body.object.uri
        first: =person.FirstName[0].value
        last: =person.LastName[0].value
        email: =person.Email[0].value.Email[0].value
        phone: =person.Phone[0].value.Number[0].value
        company: =person.Company[0].value
