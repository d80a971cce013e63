# Where a pair is sub- or super-proportional, and where it is individually rational.
study: exhibit
exhibit: proportional_regions
