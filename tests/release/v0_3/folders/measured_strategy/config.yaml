study: strategy
seed: 0
backend: {name: auto}
r: 10
sizes: [5, 5]
tasks:
- {name: mean}
method: uniform
choose: sizes
actions: [2, 6]
effort: 0.05
alike: false
questions: [equilibria, given, dynamics]
errors: measured
sampler: records
noise_variance: constant
prior: {name: normal}
noise: {name: normal}
learner: {name: default}
pilot: 2000
replicates: 17000
alpha: 0.001
