study: advise
seed: 0
backend: {name: auto}
data: [example]
site: hospital
outcome: pressure
adjust: [age]
replicates: 20
