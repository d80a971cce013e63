# The hunts among games of many players that docs/claims.md reports: for one with no individually stable partition,
# and for one that no side payments hold together.
study: search
players: 60
budget: 20000
sweep:
  goal: [no_stable, payments]
  kinds: [2, 3, 4]
