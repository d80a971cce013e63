study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [9, 20]
tasks:
- {name: mean}
methods: [local, 'mine.py:noisy_mean']
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
traits:
  epsilon: [1, 2]
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
