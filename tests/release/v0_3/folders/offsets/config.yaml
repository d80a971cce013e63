study: validate
seed: 0
backend: {name: auto}
r: 100
sizes: [10, 20, 30]
tasks:
- {name: mean}
methods: [local, uniform, coarse, fine]
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
offsets: [0, 0, 10]
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
