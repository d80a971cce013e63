# Which conclusions survive ridge and logistic regression?
study: exhibit
exhibit: other_learners
sizes: [15, 25, 40]
sigma2: [0.02, 0.1, 0.5, 2]
replicates: 5000
