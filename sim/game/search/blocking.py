"""The fast path for moves by a group in the papers' game: is a given partition in the core, or the strict core?"""

import numpy as np

from sim.game.concepts.answers import Deviation
from sim.game.search.size_lattice import SizeLattice
from sim.model.partition import Partition


def find_block(lattice: SizeLattice, partition: Partition, strict: bool) -> Deviation | None:
    """A smallest coalition that blocks the partition.

    If any coalition of a given count vector blocks, the one made of the worst-off players of each size does.
    """
    errors, sizes = lattice.errors, lattice.sizes
    if not errors.weighting.federates:
        return None
    now = {}
    for coalition in partition:
        found = errors.coalition([sizes[i] for i in coalition])
        now.update({i: found[sizes[i]] for i in coalition})
    queues = [sorted(players, key=lambda i: -now[i]) for players in lattice.members]
    possible = np.ones(len(lattice.counts), dtype=bool)
    for kind, queue in enumerate(queues):
        bars = np.array([np.inf, *(float(now[i] / lattice.unit) * (1 + lattice.margin) for i in queue)])
        possible &= lattice.table[:, kind] <= bars[lattice.counts[:, kind]]
    vectors = np.flatnonzero(possible)[1:]
    for vector in vectors[np.argsort(lattice.counts[vectors].sum(axis=1), kind="stable")].tolist():
        players = lattice.lowest(vector, queues)
        after = errors.coalition(lattice.sizes_of(vector))
        gains = [now[i] - after[sizes[i]] for i in players]
        if min(gains) > 0 or (strict and min(gains) == 0 and max(gains) > 0):
            before = tuple(float(now[i]) for i in players)
            return Deviation(players, players, before, tuple(float(after[sizes[i]]) for i in players))
    return None
