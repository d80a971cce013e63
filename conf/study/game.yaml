# @package _global_
study: game
errors: exact
questions: [optimum, prices, partition, dynamics, fairness]
start: local
