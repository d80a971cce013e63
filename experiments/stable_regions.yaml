# Where local learning and the grand coalition are stable.
study: exhibit
exhibit: stable_regions
