study: evaluate
seed: 0
backend: {name: auto}
data: [example]
site: hospital
outcome: age
learner: {name: default}
methods: [uniform]
metric: mine.py:absolute
splits: 3
test_share: 0.2
alpha: 0.05
