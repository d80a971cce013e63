study: validate
seed: 0
backend: {name: auto}
r: 10
sizes: [9, 20]
tasks:
- {name: mean}
methods: [local, 'mine.py:blend']
partition: grand
tolerance: 0.02
sampler: records
noise_variance: constant
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
blend.lam: [0.5, 2]
