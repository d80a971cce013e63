# What does it cost that the weights come from estimates of the two variances?
study: exhibit
exhibit: estimated_weights
players: [2, 3, 4, 6, 10, 16, 32]
r: [3, 30, 300]
replicates: 50000
