name: one_giant
players: 5
smallest: 10
largest: 200
