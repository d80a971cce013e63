# Both tasks over a wide range of r, for three size profiles and all four methods.
r: [0.1, 1, 10, 100, 1000]
tasks: [mean, regression]
profiles: [equal, geometric, one_giant]
# Enough for a formula that is 2% off to stand about seven standard errors from its measurement.
replicates: 250000
