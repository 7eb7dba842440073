name: report
inputs:
  engine: { default: sqlite }
steps:
  - id: quarters
    cache: true
    sql.query:
      engine: =input.engine
      files: { sales: sales/*.csv }
      types: { sales: { quantity: number, price: number } }
      sql: |
        SELECT store,
               'Q' || CAST(ceil(CAST(substr(date, 6, 2) AS INTEGER) / 3) AS INTEGER) AS quarter,
               sum(quantity * price) AS revenue
        FROM sales
        GROUP BY 1, 2
        ORDER BY 1, 2

  - id: regions
    cache: true
    sql.query:
      engine: =input.engine
      inputs: { quarters: =quarters }
      files: { stores: stores.csv }
      sql: |
        SELECT region, quarter, count(*) AS stores, sum(revenue) AS revenue
        FROM quarters LEFT JOIN stores USING (store)
        GROUP BY region, quarter
        ORDER BY region, quarter

  - for: row
    in: =regions
    do:
      - file.write: { path: report.xlsx, record: =row }
