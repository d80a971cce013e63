study: game
seed: 0
backend: {name: auto}
r: 10
sizes: [1, 8, 15]
tasks:
- {name: mean}
method: uniform
stability: individual
questions: [optimum, prices, partition, dynamics, fairness, payments]
partition: grand
start: local
fairness: egalitarian
errors: exact
sweep:
  cost: [weighted, unweighted, worst_off]
