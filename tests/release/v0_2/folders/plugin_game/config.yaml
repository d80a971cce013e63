study: game
seed: 0
backend: {name: auto}
r: 10
sizes: [1, 8, 15]
tasks:
- {name: mean}
method: mine.py:blend
stability: individual
cost: mine.py:total
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
fairness: mine.py:spread
errors: exact
