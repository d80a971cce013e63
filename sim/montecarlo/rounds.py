"""A user's method that yields its models becomes one method for each round. They share a run."""

import dataclasses
from functools import partial

import numpy as np

from sim.learning.methods.own import OwnMethod
from sim.model.cell import Cell, Learner
from sim.model.method import Method
from sim.model.partition import Partition
from sim.montecarlo.sampling.local_fits import local_fits
from sim.montecarlo.sampling.streams import Purpose, cell_key, chunk_length, side_stream, stream
from sim.runtime.one_core import one_core

_TRIAL_REPLICATES = 8


def by_round(method: Method, cell: Cell, learner: Learner, partition: Partition, seed: int) -> list[Method]:
    """The table is laid out before any work, so the rounds are counted in a trial on the first replicates."""
    members = next((list(each) for each in partition if len(each) > 1 or method.acts_alone), None)
    if not isinstance(method, OwnMethod) or not method.yields_rounds or members is None:
        return [method]
    key = cell_key(cell)
    count = min(_TRIAL_REPLICATES, chunk_length(cell))
    with one_core(), np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        _, fits = local_fits(stream(seed, key, 0), cell, learner, method.consumes, 0, count)
        fits = dataclasses.replace(fits, stream=partial(side_stream, seed, key, 0, Purpose.MAIN))
        rounds = sum(1 for _ in method.trained(cell, learner, fits, members))
    return method.in_rounds(rounds)
