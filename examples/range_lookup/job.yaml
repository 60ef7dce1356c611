# A rate without an upper end has no limit. A parcel that no rate covers is kept, without a price.
template:
  source: {local: parcels.csv, header: true}
  joins:
    - with: {local: rates.csv, header: true}
      by: zone
      on: l.kg >= r.from_kg and l.kg < coalesce(r.to_kg, inf)
      how: left
      right_columns: [price]
      validate: "m:1"
  output: priced.csv
