name: dataset
steps:
  - id: rows
    file.read: { path: orders.csv }
  - salesforce.upload_dataset:
      dataset: Orders
      records: =rows
      columns: { Total: number, Placed: date }
