study: validate
seed: 0
backend: {name: auto}
r: [1, 10]
sizes: [9, 20]
tasks:
- {name: mean}
methods: [local, coarse, fine, coarse_estimated, pooled, fedavg]
baseline: local
quantiles: [0.5, 0.9]
partition: grand
w: 0.25
tolerance: 0.02
sampler: records
noise_variance: constant
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
