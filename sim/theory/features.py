"""Least squares where site i has the features x ~ N(s_i·u, c_i·Σ), and takes its loss on them."""

from typing import NamedTuple

import numpy as np

from sim.support.numeric import Floats


class ShiftedFeatures(NamedTuple):
    """Each site's c and s², D, uᵀΣ⁻¹u, and the factor φ by which its shift shrinks its fit's variance along u."""

    scales: Floats
    squared_shifts: Floats
    dim: int
    reach: float
    shrinkage: Floats

    @classmethod
    def of(cls, n: Floats, scales: Floats, shifts: Floats, factor: Floats) -> "ShiftedFeatures":
        """φ = (n − 2)·E[1/χ²_n(λ)] = ₁F₁(1; n/2; −λ/2), with λ = n·s²·uᵀΣ⁻¹u/c. Σ is factor·factorᵀ."""
        from scipy.special import hyp1f1

        direction = np.linalg.solve(factor, np.linalg.norm(factor, axis=1))
        reach = float(direction @ direction)
        shrinkage = hyp1f1(1, n / 2, -n * shifts**2 * reach / (2 * scales))
        return cls(scales, shifts**2, len(factor), reach, shrinkage)

    def error_factors(self, scale: Floats | float, squared_shift: Floats | float) -> Floats:
        """Each site's local error on features with this c and s², over what it is when all have N(0, Σ)."""
        along = self.shrinkage * (scale + squared_shift * self.reach)
        return np.asarray(((self.dim - 1) * scale + along) / (self.dim * self.scales))
