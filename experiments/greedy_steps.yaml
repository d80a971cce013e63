# The greedy algorithm, step by step.
study: exhibit
exhibit: greedy_steps
sizes: [1, 2, 3, 5, 8, 12, 16, 22, 30, 40, 55, 75]
r: 20
