# Error against rounds, for players in two clusters, beside learning alone and one model for all.
task: {name: regression, dim: 5}
profile: {name: equal, players: 12, size: 15}
r: 1
population: ifca.py:clustered
methods: [local, uniform, ifca.py:ifca]
aggregate: unweighted
replicates: 2000
