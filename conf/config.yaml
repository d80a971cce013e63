# The defaults. The keys and their types are in sim/studies/schema.py; docs/config.md describes each.
defaults:
  - schema
  - _self_
  - study: validate

methods: [local, uniform, coarse, fine]
method: uniform
stability: individual
cost: weighted
partition: grand
alpha: 0.001
tolerance: 0.02
pilot: 2000
seed: 0
sampler: records
noise_variance: constant
task: {name: mean}
profile: {name: geometric}
learner: {name: default}
backend: {name: auto}
prior: {name: normal}
noise: {name: normal}
