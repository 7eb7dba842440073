name: trivial
steps:
  - log: Hello
