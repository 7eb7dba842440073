# The natural recipe: parse the event, fetch its entity, write one Account.
name: per-record
trigger:
  events: {}
steps:
  - id: message
    json.parse: { text: =event.body }
  - id: entity
    reltio.get_entity: { uri: =message.object.uri }
  - salesforce.upsert:
      object: Account
      key: Reltio_Id__c
      record:
        Reltio_Id__c: =entity.uri
        Name: =entity.attributes.Name.ov()
