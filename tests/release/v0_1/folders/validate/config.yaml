study: validate
seed: 0
backend: {name: auto}
prior: {name: normal}
noise: {name: laplace}
noise_variance: constant
sampler: records
learner: {name: default}
fedavg:
  rounds: [2, 5]
pilot: 2000
replicates: 17000
alpha: 0.001
tolerance: 0.02
methods: [local, fine, pooled, fine_estimated, fedavg]
partition: grand
sizes: [9, 20]
task.name: regression
sweep:
  r: [1, 10]
