study: search
seed: 0
backend: {name: auto}
players: 3
goal: anarchy
budget: 300
method: uniform
stability: individual
cost: weighted
task: {name: mean}
