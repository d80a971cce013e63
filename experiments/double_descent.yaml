# Local and federated error against n, on both sides of D = 50. Within 4 of D, the tails are too heavy for a verdict.
task: {name: regression, dim: 50}
r: 10
profile:
  name: equal
  players: 4
  size: [2, 10, 18, 26, 34, 40, 43, 45, 55, 57, 60, 66, 75, 90, 120]
methods: [local, uniform, fine]
aggregate: weighted
replicates: 10000
