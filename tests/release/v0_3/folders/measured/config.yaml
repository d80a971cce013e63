study: game
seed: 0
backend: {name: auto}
r: 10
sizes: [5, 8, 30]
tasks:
- {name: mean}
method: fine
stability: individual
cost: weighted
questions: [optimum, prices, partition, dynamics, fairness]
partition: grand
start: local
errors: measured
sampler: records
noise_variance: constant
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
