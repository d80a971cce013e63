study: advise
seed: 0
backend: {name: auto}
data: [estimates.csv]
site: site
summary: {estimate: estimate, se: se}
replicates: 500
