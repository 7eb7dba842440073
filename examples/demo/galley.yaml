connections:
  warehouse: { connector: sqlite, path: warehouse.db }
