# Under one shared mean it pays to exaggerate. It stops paying once each player's model leans its own way.
study: strategy
sizes: [10, 10, 10, 10]
r: 10
method: [sim.studies.strategy.honesty.shared_mean, sim.studies.strategy.honesty.personal_mean]
traits: {scale: 1}
choose: scale
actions: [1, 2, 3]
