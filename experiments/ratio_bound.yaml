# The error ratio against the bound 2c + 1, and that bound's tightness.
study: exhibit
exhibit: ratio_bound
games: 1500
