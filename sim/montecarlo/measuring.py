"""One step of a job: draw, fit, and summarise."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sim.montecarlo.job import Job
from sim.montecarlo.sampling.local_fits import local_fits
from sim.montecarlo.sampling.step import Setup, Step
from sim.montecarlo.sampling.streams import cell_key, chunk_length, stream
from sim.support.checks import Floats
from sim.support.plugins import PluginError


class Measurer:
    """A job with the local errors and bias unit from which its weights are made."""

    def __init__(self, job: Job, local: Floats, bias: float) -> None:
        self.job, self._setup = job, Setup(job.cell, job.fitter, job.methods, job.partition, local, bias)

    @cached_property
    def _key(self) -> int:
        return cell_key(self.job.cell)

    def summaries(self, start: int, stop: int, wanted: Sequence[int]) -> list[Any]:
        """The summaries of these replicates, all in one chunk, for the statistics at the places `wanted`."""
        job, cell = self.job, self.job.cell
        chunk, first = divmod(start, chunk_length(cell))
        rng, statistics = stream(job.seed, self._key, chunk, job.purpose), [job.statistics[k] for k in wanted]
        used = [k for statistic in statistics for k in statistic.methods]
        try:
            # A diverging fit overflows; the statistics count it as failed.
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                theta, fits = local_fits(rng, cell, self._setup.learner, job.needs(used), first, first + stop - start)
                step = Step(self._setup, theta, fits, start, len(set(used)) < len(used))
                return [statistic.summarise(step) for statistic in statistics]
        except PluginError as error:
            which = f"s {start:,} to {stop - 1:,}" if error.replicate is None else f" {start + error.replicate:,}"
            whose = ("", " of the pilot", " of the second look")[job.purpose]
            raise PluginError(f"{error} (in replicate{which}{whose}, counting from 0)") from error
