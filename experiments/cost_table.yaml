# The Optimality paper's table of costs, with its optimal and stable partitions.
study: exhibit
exhibit: cost_table
