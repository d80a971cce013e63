study: validate
seed: 0
backend: {name: auto}
r: [1, 10]
sizes: [9, 20]
tasks:
- {name: mean}
methods: [local, coarse, fine]
baseline: local
quantiles: [0.5, 0.9]
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
privacy: [0.5, 1]
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
