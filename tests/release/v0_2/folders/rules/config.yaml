study: game
seed: 0
backend: {name: auto}
r: 10
sizes: [1, 8, 15]
tasks:
- {name: mean}
method: uniform
stability: individual
cost: weighted
fee: [0, 0.1]
max_size: 2
preference: {name: altruism, w: 0.8}
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
errors: exact
