"""Every stable shape, by a compiled depth-first search that can pause.

A shape is built from coalitions that no member would leave, in descending order of index, so each is met
once. Each level keeps the coalitions that still fit and that could stand beside those already placed. Under
the two core notions it also keeps the *threats*: coalitions that might still come to block.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sim.game.concepts.answers import NOTIONS, LimitError, Notion
from sim.game.concepts.limits import WITHIN_REACH
from sim.game.search.lattice import Counts, Lattice
from sim.support.compiled import compiled
from sim.support.numeric import Ints
from sim.support.progress import progress

# Ranks, and lists of vectors.
Small = NDArray[np.int32]

DEFAULT_BUDGET = 5 * 10**9
BATCH = 5000
_RATIONAL, _NASH, _INDIVIDUAL, _CORE, _STRICT_CORE = range(len(NOTIONS))
_PAUSE = 2 * 10**7
_WORK_A_SHAPE = 1000
# The rows of the search's state, which has a column for each level.
_LEFT, _CHOSEN, _CURSOR, _END, _THREATS_START, _THREATS_END = range(6)


# The columns of `_marks`.
_HOLDS, _ADMITS, _PACKED = range(3)


def stable_shapes(lattice: Lattice, notion: Notion, budget: int) -> Iterator[Ints]:
    """Batches of shapes, one to a row, padded with the empty vector 0. `budget` counts coalitions examined."""
    players = len(lattice.sizes)
    code = NOTIONS.index(notion)
    rank = lattice.ranks(code == _NASH)
    rational = lattice.rational(rank)
    stack = np.empty(len(rational) * (players + 1), dtype=np.int32)
    threats = np.empty(len(stack) if code >= _CORE else len(rational), dtype=np.int32)
    stack[: len(rational)] = rational
    threats[: len(rational)] = rational[::-1]
    state = np.zeros((6, players + 1), dtype=np.int64)
    state[_LEFT, 0] = lattice.everyone
    state[_END, 0] = state[_THREATS_END, 0] = len(rational)
    marks = _marks(lattice.counts, lattice.strides, rank, rational, code)
    depth = spent = 0
    with progress(f"Searching for {notion} stability (share of the budget)", budget) as advance:
        while depth >= 0:
            if spent > budget:
                raise LimitError(
                    f"the search for {notion} stability stopped, unfinished, at its budget of {budget:,} steps, so "
                    f"it has no complete answer. Raise `budget`. {WITHIN_REACH}"
                )
            out = np.empty((BATCH, players), dtype=np.int64)
            pause = min(_PAUSE, budget + 1 - spent)
            found, work, depth = _search(
                lattice.counts, lattice.strides, rank, marks, code, stack, threats, state, depth, pause, out
            )
            spent += work
            advance(work)
            if found:
                yield out[:found]


@compiled
def _marks(counts: Counts, strides: Ints, rank: Small, rational: Small, notion: int) -> Ints:
    """For each rational vector: its sizes as bits, the sizes that it would admit, and its counts packed.

    The packing leaves a spare bit above each count, set in the empty vector's entry, so that one
    subtraction shows whether a vector fits inside another.
    """
    kinds = len(strides)
    everyone = len(counts) - 1
    marks = np.zeros((len(counts), 3), dtype=np.int64)
    shifts = np.zeros(kinds, dtype=np.int64)
    shift = 0
    for kind in range(kinds):
        shifts[kind] = shift
        shift += int(np.log2(np.float64(counts[everyone, kind]))) + 2
        marks[0, _PACKED] |= 1 << (shift - 1)
    for vector in range(1, len(counts)):
        for kind in range(kinds):
            marks[vector, _PACKED] += np.int64(counts[vector, kind]) << shifts[kind]
    for vector in rational:
        for kind in range(kinds):
            marks[vector, _HOLDS] |= np.int64(counts[vector, kind] > 0) << kind
            admits = notion in (_NASH, _INDIVIDUAL) and counts[vector, kind] < counts[everyone, kind]
            if admits and notion == _INDIVIDUAL:
                for host in range(kinds):
                    if counts[vector, host] and rank[vector + strides[kind], host] > rank[vector, host]:
                        admits = False
                        break
            marks[vector, _ADMITS] |= np.int64(admits) << kind
    return marks


@compiled
def _search(
    counts: Counts,
    strides: Ints,
    rank: Small,
    marks: Ints,
    notion: int,
    stack: Small,
    threats: Small,
    state: Ints,
    depth: int,
    pause: int,
    out: Ints,
) -> tuple[int, int, int]:
    """Go on until `out` is full or `pause` steps are done. Returns the shapes found, the steps and the depth."""
    found = work = 0
    placed = np.empty((len(strides), out.shape[1] + 1), dtype=np.int64)
    while depth >= 0 and found < len(out) and work < pause:
        left, at = state[_LEFT, depth], state[_CURSOR, depth]
        top = len(strides) - 1
        while strides[top] > left:
            top -= 1
        # The largest size left must be in the next coalition.
        if at == state[_END, depth] or stack[at] < strides[top]:
            depth -= 1
            continue
        state[_CURSOR, depth], state[_CHOSEN, depth] = at + 1, stack[at]
        state[_LEFT, depth + 1] = left - stack[at]
        work += 1
        if notion >= _CORE:
            blocked, steps = _update_threats(counts, rank, notion == _STRICT_CORE, threats, state, depth, placed)
            work += steps
            if blocked:
                continue
        if left == stack[at]:
            out[found] = 0
            out[found, : depth + 1] = state[_CHOSEN, : depth + 1]
            found += 1
            work += _WORK_A_SHAPE
        else:
            covered, steps = _narrow(counts, strides, rank, marks, stack, state, depth)
            work += steps
            if covered:
                depth += 1
    return found, work, depth


@compiled
def _narrow(
    counts: Counts, strides: Ints, rank: Small, marks: Ints, stack: Small, state: Ints, depth: int
) -> tuple[bool, int]:
    """List the next level's coalitions. Returns whether they cover every size left, and the steps taken."""
    chosen, left = state[_CHOSEN, depth], state[_LEFT, depth + 1]
    first, start = state[_CURSOR, depth] - 1, state[_END, depth]
    parts, needed = 1, 0
    for kind in range(len(strides)):
        parts *= int(np.int64(counts[left, kind])) + 1
        needed |= int(counts[left, kind] > 0) << kind
    # At the top level every rational vector is listed, so it may be quicker to run through the parts of `left`.
    by_parts = depth == 0 and parts < start - first
    steps = parts - 1 if by_parts else start - first
    spare = marks[0, _PACKED]
    end = start
    other = 0
    for step in range(steps):
        if not by_parts:
            other = stack[first + step]
        elif step == 0:
            other = left
        else:
            # The next smaller part of `left`.
            kind = 0
            while counts[other, kind] == 0:
                kind += 1
            other += left % strides[kind] - strides[kind]
        if other > chosen or not marks[other, _HOLDS]:
            continue
        fits = ((marks[left, _PACKED] | spare) - marks[other, _PACKED]) & spare == spare
        if not fits:
            continue
        # The sizes in each of the two coalitions that the other one would admit.
        leaving = marks[chosen, _HOLDS] & marks[other, _ADMITS]
        arriving = marks[other, _HOLDS] & marks[chosen, _ADMITS]
        someone_moves = False
        if leaving | arriving:
            for kind in range(len(strides)):
                if (leaving >> kind) & 1 and rank[other + strides[kind], kind] < rank[chosen, kind]:
                    someone_moves = True
                    break
                if (arriving >> kind) & 1 and rank[chosen + strides[kind], kind] < rank[other, kind]:
                    someone_moves = True
                    break
        if not someone_moves:
            stack[end] = other
            end += 1
            needed &= ~marks[other, _HOLDS]
    state[_CURSOR, depth + 1], state[_END, depth + 1] = start, end
    return needed == 0, steps


@compiled
def _update_threats(
    counts: Counts, rank: Small, strict: bool, threats: Small, state: Ints, depth: int, placed: Ints
) -> tuple[bool, int]:
    """Whether the players placed so far already hold a blocking coalition; else list the threats that remain."""
    kinds = counts.shape[1]
    left = state[_LEFT, depth + 1]
    everyone = len(counts) - 1
    # placed[size, k] is the rank of the k-th worst-off placed player of that size.
    for kind in range(kinds):
        filled = 0
        for vector in state[_CHOSEN, : depth + 1]:
            for _ in range(counts[vector, kind]):
                filled = place = filled + 1
                while place > 1 and placed[kind, place - 1] < rank[vector, kind]:
                    placed[kind, place] = placed[kind, place - 1]
                    place -= 1
                placed[kind, place] = rank[vector, kind]
    first = state[_THREATS_START, depth]
    start = end = state[_THREATS_END, depth]
    for at in range(first, start):
        threat = threats[at]
        alive = True
        complete = True
        gains = False
        for kind in range(kinds):
            wanted = np.int64(counts[threat, kind])
            unplaced = np.int64(counts[left, kind])
            if wanted:
                # A player of a rank above the bar would join the threat.
                bar = rank[threat, kind] - 1 if strict else rank[threat, kind]
                if wanted > unplaced and placed[kind, wanted - unplaced] <= bar:
                    alive = False
                    break
                complete = complete and wanted <= counts[everyone, kind] - unplaced and placed[kind, wanted] > bar
                gains = gains or (complete and placed[kind, 1] > rank[threat, kind])
        if alive and complete and gains:
            return True, at - first + kinds
        if alive:
            threats[end] = threat
            end += 1
    state[_THREATS_START, depth + 1], state[_THREATS_END, depth + 1] = start, end
    return False, start - first + kinds
