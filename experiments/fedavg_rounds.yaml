# How many rounds does FedAvg need to match one-shot averaging?
study: exhibit
exhibit: fedavg_rounds
sizes: [20, 40, 80]
r: [10, 1000]
fedavg:
  rounds: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32]
  local_steps: [1, 2, 5]
  learning_rate: 0.3
  start: 10
replicates: 20000
