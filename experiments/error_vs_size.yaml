# Error against a player's own size. `sizes` lists the sizes to try.
study: exhibit
exhibit: error_vs_size
sizes: [8, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320]
r: 20
replicates: 50000
