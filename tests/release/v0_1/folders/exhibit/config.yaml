study: exhibit
seed: 0
backend: {name: auto}
r: 20
sizes: [1, 2, 3, 5, 8, 12, 16, 22, 30, 40, 55, 75]
exhibit: greedy_steps
