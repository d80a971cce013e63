# Players collect too little while they are alike, and too much once their records also pull the model their way.
study: strategy
sizes: [5, 5, 5, 5]
mu_e: 1
sigma2: [0, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4]
choose: sizes
actions: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
effort: 0.01
