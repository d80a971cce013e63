study: game
seed: 0
backend: {name: auto}
table: errors.csv
stability: individual
cost: weighted
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
alpha: 0.001
