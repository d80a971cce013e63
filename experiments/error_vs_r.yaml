# Error against r, for all four methods and both tasks.
study: exhibit
exhibit: error_vs_r
sizes: [10, 30, 120]
r: [0.3, 0.6, 1, 2, 3, 6, 10, 20, 30, 60, 100, 200, 300, 600, 1000]
replicates: 50000
