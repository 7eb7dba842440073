name: w3
trigger:
  webhook: { public: true }
steps:
  - set: { uri: =event.body.object.uri }
