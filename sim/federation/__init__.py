"""The weights of each federation method, and the estimator of σ² and μ_e."""
