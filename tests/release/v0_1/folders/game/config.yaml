study: game
seed: 0
backend: {name: auto}
r: [5, 10]
sizes: [1, 8, 15]
tasks:
- {name: mean}
partition: grand
method: [uniform, fine]
stability: core
cost: weighted
errors: exact
questions: [optimum, prices, partition, dynamics, fairness]
start: local
