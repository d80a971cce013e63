# Liu et al.'s error against the weight λ on the shared mean, for more and more privacy noise.
study: exhibit
exhibit: privacy_personalisation
sizes: [20, 20, 20, 20, 20, 20, 20, 20, 20, 20]
r: 10
sigma_dp: [0, 20, 60]
replicates: 50000
