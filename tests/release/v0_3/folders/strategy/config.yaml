study: strategy
seed: 0
backend: {name: auto}
sigma2: [0, 0.1]
mu_e: 1
sizes: [5, 5, 5]
tasks:
- {name: mean}
method: uniform
choose: sizes
actions: [0, 2, 4, 6]
effort: 0.01
alike: false
questions: [equilibria, given, dynamics]
errors: exact
