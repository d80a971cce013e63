"""The 95% interval of a mixture of distributions."""

from collections.abc import Callable

import numpy as np

from sim.sites.advice.mixed import LEVEL
from sim.support.numeric import Floats

TAILS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
_BISECTIONS = 24


def mixture_interval(
    weights: Floats, cdf: Callable[[Floats], Floats], quantile: Callable[[float], Floats]
) -> tuple[Floats, Floats]:
    """The parts lie along the first axis of what `cdf` and `quantile` give. An end lies between the parts' own."""

    def end(level: float) -> Floats:
        own = quantile(level)
        low = own.min(axis=0)
        high = own.max(axis=0)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            is_below = np.tensordot(weights, cdf(middle), 1) < level
            low = np.where(is_below, middle, low)
            high = np.where(is_below, high, middle)
        return np.asarray((low + high) / 2)

    return end(TAILS[0]), end(TAILS[1])
