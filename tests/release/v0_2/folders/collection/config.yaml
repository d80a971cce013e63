study: collection
seed: 0
backend: {name: auto}
recipes: [cost_table, two_sizes]
replicates: 2000
