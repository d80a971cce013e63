# Hunts among games of many players: for one with no individually stable partition, which docs/claims.md reports;
# and, as a control, for one that no side payments hold together, which the theorem payments.core rules out.
study: search
players: 60
budget: 20000
sweep:
  goal: [no_stable, payments]
  kinds: [2, 3, 4]
