study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [9, 20]
tasks:
- {name: mean}
methods: [uniform, fedavg]
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
fedavg:
  rounds: [1, 3]
pilot: 2000
replicates: 17000
alpha: 0.001
