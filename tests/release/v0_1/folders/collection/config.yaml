study: collection
seed: 0
backend: {name: auto}
replicates: 2000
recipes: [cost_table, two_sizes]
