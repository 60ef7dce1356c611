# A file joined with itself: for each payment, the customer's payments of the 30 days that end with it.
template:
  source: &payments {local: payments.csv, header: true}
  joins:
    - with: *payments
      by: customer
      on: r.day > l.day - 30d and r.day <= l.day
      aggs: {payments: count, spend: sum(amount)}
  output: spend.csv
