study: advise
seed: 0
backend: {name: auto}
data: [example]
site: hospital
outcome: pressure
features: [age]
replicates: 20
