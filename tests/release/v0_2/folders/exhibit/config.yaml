study: exhibit
seed: 0
backend: {name: auto}
exhibit: error_vs_size
sizes: [8, 30]
r: 20
replicates: 2000
