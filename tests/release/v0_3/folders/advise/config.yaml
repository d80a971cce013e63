study: advise
seed: 0
backend: {name: auto}
data: [example]
site: hospital
outcome: age
replicates: 20
