# The hunt for a price of anarchy past 3/2 that docs/claims.md reports.
study: search
budget: 200000
sweep:
  players: [2, 3, 4, 5, 6, 7, 8, 9, 10]
