name: equal
players: 5
size: 20
