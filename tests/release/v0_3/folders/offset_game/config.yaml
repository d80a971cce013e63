study: game
seed: 0
backend: {name: auto}
r: 100
sizes: [10, 20, 30]
tasks:
- {name: mean}
method: fine
stability: individual
cost: weighted
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
errors: exact
offsets: [0, 0, 10]
