"""How far the fits that failed could have moved a mean. An answer stands only if it would stand anywhere in that range.

Their losses are unknown, and fits tend to fail on the worst draws. So each is allowed to lie 20 standard deviations
from the mean of the rest; the worst one in 100,000 of a squared normal error lie 14 from it on average. Once over 1%
have failed, the rest no longer show how widely the losses spread, and the mean could be anywhere.
"""

import numpy as np

from sim.montecarlo.statistics.moments import COUNT, MEAN, SQUARES
from sim.support.numeric import Floats, Ints

_STANDARD_DEVIATIONS = 20
_MOST_FAILED = 0.01


def failure_margin(sd: Floats, used: Ints | Floats, replicates: Ints | int) -> Floats:
    """For means of `used` out of so many replicates, whose losses have this standard deviation. 0 if none failed."""
    share = 1 - used / np.maximum(replicates, 1)
    margin = np.where(share > _MOST_FAILED, np.inf, _STANDARD_DEVIATIONS * sd * share)
    return np.where(used < replicates, margin, 0.0)


def margin_of_batches(batches: Floats, replicates: int) -> float:
    """The widest margin among means whose moments are [mean, batch, moment]."""
    counts = batches[:, :, COUNT]
    used = counts.sum(axis=1)
    means = (counts * batches[:, :, MEAN]).sum(axis=1) / used
    squares = batches[:, :, SQUARES] + counts * (batches[:, :, MEAN] - means[:, None]) ** 2
    return float(failure_margin(np.sqrt(squares.sum(axis=1) / used), used, replicates).max())
