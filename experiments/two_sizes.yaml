# The Stability paper's example with 70 small and 7 large players.
study: exhibit
exhibit: two_sizes
replicates: 50000
