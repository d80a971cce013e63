study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [9, 20]
tasks:
- {name: regression, dim: null, covariance: null, variances: null}
prior: {name: normal}
noise: {name: normal}
noise_variance: constant
sampler: records
learner: {name: ridge, alpha: 1.0}
pilot: 100
replicates: 200
alpha: 0.001
tolerance: 0.02
methods: [local, uniform, coarse, fine]
partition: grand
