# Error against rounds, for players whose parameters share a plane, beside learning alone and one model for all.
task: {name: regression, dim: 8}
profile: {name: equal, players: 16, size: 16}
r: 0.25
population: fedrep.py:low_rank
methods: [local, uniform, fedrep.py:fedrep]
aggregate: unweighted
replicates: 1000
