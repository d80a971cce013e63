# The typical players' error against Ditto's pull toward the shared model, as two others lie further and further off.
profile: {name: equal, players: 10, size: 10}
r: 20
traits: {typical: [1, 1, 1, 1, 1, 1, 1, 1, 0, 0]}
population: {name: ditto.py:some_far_off, far: [1, 10, 30]}
methods: [local, uniform, ditto.py:ditto]
ditto: {lam: [0.03, 0.1, 0.3, 1, 3, 10, 30]}
aggregate: typical
replicates: 20000
