# The hunt for a game with no individually stable partition that docs/claims.md reports.
study: search
goal: no_stable
budget: 200000
sweep:
  players: [3, 4, 5, 6, 7, 8, 9, 10]
