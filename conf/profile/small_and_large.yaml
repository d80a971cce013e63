name: small_and_large
players: 5
smallest: 10
largest: 100
large_players: 2
