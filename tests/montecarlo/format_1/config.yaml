study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [10, 20]
tasks:
- {name: mean}
- {name: regression, dim: null, covariance: null, variances: null}
prior: {name: normal}
noise: {name: normal}
noise_variance: constant
sampler: records
learner: {name: default}
pilot: 2000
replicates: 40000
alpha: 0.001
tolerance: 0.02
methods: [local, uniform, coarse, fine]
partition: grand
