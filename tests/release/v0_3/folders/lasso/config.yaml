study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [9, 20]
tasks:
- {name: regression, dim: null, covariance: null, variances: null}
methods: [local, fine]
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
prior: {name: normal}
noise: {name: normal}
learner: {name: lasso, alpha: 0.1}
pilot: 100
replicates: 200
alpha: 0.001
