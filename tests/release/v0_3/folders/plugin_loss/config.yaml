study: game
seed: 0
backend: {name: auto}
loss: {name: 'mine.py:crowding'}
sizes: [5, 5, 50]
stability: individual
cost: weighted
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
