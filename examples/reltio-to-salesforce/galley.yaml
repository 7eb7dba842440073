# The simulators that `node sim/main.js` starts.
connections:
  crm:
    connector: salesforce
    url: http://127.0.0.1:4101
    client_id: sim-client
    client_secret: sim-secret
  mdm:
    connector: reltio
    url: http://127.0.0.1:4102/reltio/api/demo
    token_url: http://127.0.0.1:4102/oauth/token
    client_id: sim-client
    client_secret: sim-secret
