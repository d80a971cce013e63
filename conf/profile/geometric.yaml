name: geometric
players: 5
smallest: 10
largest: 160
