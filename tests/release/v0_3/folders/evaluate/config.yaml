study: evaluate
seed: 0
backend: {name: auto}
data: [example]
site: hospital
outcome: readmitted
learner: {name: default}
methods: [local, uniform, coarse, pooled]
splits: 3
test_share: 0.2
alpha: 0.05
