study: game
seed: 0
backend: {name: auto}
r: [1, 10]
sizes: [1, 8, 15]
tasks:
- {name: mean}
method: [uniform, fine]
stability: individual
cost: weighted
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
errors: exact
privacy: 0.5
