name: linear
players: 5
smallest: 10
largest: 50
