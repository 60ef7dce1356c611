# The latest quote of the same symbol, if it is at most five seconds old.
template:
  source: {local: trades.csv, header: true}
  joins:
    - with: {local: quotes.csv, header: true}
      by: symbol
      on: r.time between l.time - 5s and l.time
      keep: largest(r.time)
      how: left
      suffix: _quoted
  output: quoted.csv
