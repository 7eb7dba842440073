# The same result without asking Reltio: the event already holds the entity.
name: read-event
trigger:
  events: {}
steps:
  - id: change
    reltio.read_event: { message: =event }
  - salesforce.upsert:
      object: Account
      key: Reltio_Id__c
      record:
        Reltio_Id__c: =change.uri
        Name: =change.entity.attributes.Name.ov()
