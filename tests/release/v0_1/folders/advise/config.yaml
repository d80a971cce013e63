study: advise
seed: 0
backend: {name: auto}
replicates: 20
data: [example]
site: hospital
outcome: pressure
