# How noise on the estimates that players send changes who federates, and what stability then costs.
study: game
sizes: [[1, 8, 15], [2, 3, 5, 8, 12, 20]]
r: 20
sweep:
  privacy: [0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16]
