study: claims
seed: 0
backend: {name: auto}
claims: [anarchy.small, anarchy.small_literal, optimal.swap]
games: 100
