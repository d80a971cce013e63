name: lognormal
players: 5
median: 30
spread: 1.0
smallest: 10
seed: 0
