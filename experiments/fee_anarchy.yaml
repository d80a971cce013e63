# How the price of anarchy moves with a fee for each partner. The cost is the error alone: fees are not part of it.
study: game
sizes: [[1, 8, 15], [2, 3, 5, 8, 12, 20], [5, 5, 5, 5, 5, 5]]
r: 20
fee: [0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 1.75, 2, 2.5, 3]
