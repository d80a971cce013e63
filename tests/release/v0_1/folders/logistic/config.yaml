study: validate
seed: 0
backend: {name: auto}
r: 10
sigma2: 0.5
sizes: [15, 20]
tasks:
- {name: logistic, dim: null, covariance: null, variances: null, theta_mean: 1.0, penalty: 1.0}
prior: {name: normal}
noise: {name: normal}
noise_variance: constant
sampler: records
learner: {name: default}
pilot: 100
replicates: 200
alpha: 0.001
tolerance: 0.02
methods: [local, uniform, coarse, fine]
partition: grand
