"""The algorithms that find deviations, stable partitions, optima and side payments."""
