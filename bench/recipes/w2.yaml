name: w2
inputs:
  url: { required: true }
trigger: { events: {} }
steps:
  - if: =event.type == "ENTITY_CREATED"
    then:
      - http.send:
          url: =input.url
          max_batch: 200
          record:
            id: =event.object.uri
            first: =event.object.attributes.FirstName[0].value
            last: =event.object.attributes.LastName[0].value
            email: =event.object.attributes.Email[0].value.Email[0].value
            phone: =event.object.attributes.Phone[0].value.Number[0].value
            company: =event.object.attributes.Company[0].value
