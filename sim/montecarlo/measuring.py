"""One step of a job: draw, fit, and summarise."""

import dataclasses
from collections.abc import Hashable, Sequence
from functools import cached_property, partial

import numpy as np

from sim.model.fits import Basis, Consumes
from sim.montecarlo.job import Job
from sim.montecarlo.sampling.local_fits import local_fits
from sim.montecarlo.sampling.step import Federation, Step
from sim.montecarlo.sampling.streams import Purpose, cell_key, chunk_length, second_draw_key, side_stream, stream
from sim.montecarlo.sampling.weighing import basis_from_pilot
from sim.montecarlo.statistics.built_in import PilotDraws
from sim.support.numeric import Vector
from sim.support.plugins import PluginError

_WHOSE = {Purpose.MAIN: "", Purpose.PILOT: " of the pilot", Purpose.SECOND_LOOK: " of the second look"}


class Measurer:
    """A job with the local errors and bias unit from which its weights are made. It is what a worker is sent."""

    def __init__(self, job: Job, basis: Basis) -> None:
        self.job = job
        self._federation = Federation(job.cell, job.fitter, job.methods, job.partition, basis, job.aggregates)

    @classmethod
    def after_pilot(cls, job: Job, summary: Vector) -> "Measurer":
        return cls(job, basis_from_pilot(job.cell, PilotDraws.of(summary, job.cell)))

    @cached_property
    def _stream_key(self) -> int:
        return cell_key(self.job.cell)

    def summaries(self, start: int, stop: int, wanted: Sequence[int]) -> list[Vector]:
        """The summaries of these replicates, all in one chunk, for the measurements at the places `wanted`."""
        job = self.job
        measurements = [job.measurements[k] for k in wanted]
        used = [k for statistic, method in measurements for k in statistic.methods_used(method)]
        needs = max(job.needs(used), *(statistic.needs for statistic, _ in measurements))
        try:
            # A diverging fit overflows; the statistics count it as failed.
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                step = self._step(start, stop, needs, keeps_losses=len(set(used)) < len(used))
                in_turn = sorted(enumerate(measurements), key=lambda each: self._turns[each[1].method])
                summaries = {k: statistic.summarise(step, method) for k, (statistic, method) in in_turn}
                return [summaries[k] for k in range(len(measurements))]
        except PluginError as error:
            if error.replicate is None:
                where = f"replicates {start:,} to {stop - 1:,}"
            else:
                where = f"replicate {start + error.replicate:,}"
            raise PluginError(f"{error} (in {where}{_WHOSE[job.purpose]}, counting from 0)") from error

    def _step(self, start: int, stop: int, needs: Consumes, keeps_losses: bool, is_second_draw: bool = False) -> Step:
        """A second draw has the same θ, and a stream of its own for all else."""
        job, federation = self.job, self._federation
        chunk, first = divmod(start, chunk_length(job.cell))
        rng = stream(job.seed, self._stream_key, chunk, job.purpose)
        key = second_draw_key(self._stream_key) if is_second_draw else self._stream_key
        for_records = stream(job.seed, key, chunk, job.purpose) if is_second_draw else None
        last = first + stop - start
        theta, fits = local_fits(rng, job.cell, federation.learner, needs, first, last, for_records, job.unmade)
        streams = partial(side_stream, job.seed, key, start, job.purpose)
        fits = dataclasses.replace(fits, basis=federation.basis, stream=streams, unmade=job.unmade)
        draw_again = partial(self._step, start, stop, needs, keeps_losses, is_second_draw=True)
        return Step(federation, theta, fits, start, keeps_losses, draw_again)

    @cached_property
    def _turns(self) -> list[tuple[int, int]]:
        """The order in which the methods are taken: those of one run together, round by round."""
        first_of_run: dict[Hashable, int] = {}
        turns = []
        for place, method in enumerate(self.job.methods):
            stage = method.stage
            turns.append((place, 0) if stage is None else (first_of_run.setdefault(stage.run, place), stage.round))
        return turns
