study: search
seed: 0
backend: {name: auto}
task: {name: mean}
method: uniform
stability: individual
cost: weighted
budget: 300
players: 3
goal: anarchy
