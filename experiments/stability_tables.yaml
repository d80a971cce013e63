# The Stability paper's tables of errors, beside our theory and our simulation.
study: exhibit
exhibit: stability_tables
replicates: 200000
