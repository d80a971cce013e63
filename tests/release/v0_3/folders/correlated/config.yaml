study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [10, 20, 30]
tasks:
- {name: mean}
methods: [uniform, fine]
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
clusters: [0, 0, 1]
correlation: 0.9
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
