study: game
seed: 0
backend: {name: auto}
r: 10
sizes: [5, 8, 30]
tasks:
- {name: mean}
prior: {name: normal}
noise: {name: normal}
noise_variance: constant
sampler: records
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
partition: grand
method: uniform
stability: individual
cost: weighted
errors: measured
questions: [optimum, prices, partition, dynamics, fairness]
start: local
