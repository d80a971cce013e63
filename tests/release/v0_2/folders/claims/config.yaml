study: claims
seed: 0
backend: {name: auto}
claims: [anarchy.small, anarchy.small_literal, fairness.tight]
games: 250
