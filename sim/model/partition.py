"""Partitions: sorted tuples of sorted tuples of players, who count from 0."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sim.support.checks import InputError, as_list, choice, is_list, shown, whole

Coalition = tuple[int, ...]
Partition = tuple[Coalition, ...]
# A partition as a user gives it: a word such as "grand", or lists of players.
Grouping = str | Iterable[Iterable[int | str]]


def canonical(coalitions: Iterable[Iterable[int]]) -> Partition:
    """The coalitions as a `Partition`. Empty ones are dropped."""
    ordered = (tuple(sorted(members)) for members in coalitions)
    return tuple(sorted(coalition for coalition in ordered if coalition))


def tie_order(partition: Iterable[Coalition]) -> list[tuple[float, ...]]:
    """Sort key among tied partitions: the one that groups the lowest indices comes first."""
    return [(*coalition, math.inf) for coalition in partition]


def check_coalition(members: object, players: int, key: str = "coalition") -> Coalition:
    given = list(members) if is_list(members) else []
    if not given:
        raise InputError(f"{key} needs lists of players such as [0,1], not {shown(members)}")
    coalition = [whole(f"a player in {key}", i, 0, players - 1) for i in given]
    _refuse_repeats(coalition, key)
    return tuple(sorted(coalition))


def all_together(players: int) -> Partition:
    """The grand coalition."""
    return (tuple(range(players)),)


def all_alone(players: int) -> Partition:
    return tuple((i,) for i in range(players))


def check_partition(partition: object, players: int) -> Partition:
    if not is_list(partition):
        if choice("partition (unless lists of players)", partition, ("grand", "local")) == "grand":
            return all_together(players)
        return all_alone(players)
    coalitions = [check_coalition(members, players, "partition") for members in as_list(partition)]
    members = list(itertools.chain.from_iterable(coalitions))
    _refuse_repeats(members, "partition")
    if len(members) < players:
        missing = min(set(range(players)) - set(members))
        raise InputError(f"partition misses player {missing}; it must hold each of 0 to {players - 1} once")
    return tuple(sorted(coalitions))


def _refuse_repeats(members: list[int], key: str) -> None:
    if len(set(members)) < len(members):
        raise InputError(f"{key} repeats player {Counter(members).most_common(1)[0][0]}")


def partition_label(partition: Partition, names: Sequence[str] | None = None) -> str:
    """A JSON list of lists up to 20 players, and a short description beyond."""
    if names is not None:
        return json.dumps([[names[i] for i in coalition] for coalition in partition], ensure_ascii=False)
    if sum(map(len, partition)) <= 20:
        return json.dumps(partition)
    if len(partition) == 1:
        return "grand"
    return f"{len(partition)} coalitions, the largest of {max(map(len, partition))}"


def all_coalitions(players: int) -> Iterator[Coalition]:
    """Every coalition, the smallest first."""
    for size in range(1, players + 1):
        yield from itertools.combinations(range(players), size)


def all_partitions(players: int) -> list[Partition]:
    """Every partition, in tie order."""
    partitions: list[Partition] = [()]
    for player in range(players):
        partitions = [larger for partition in partitions for larger in _with_newcomer(partition, player)]
    return sorted(partitions, key=tie_order)


def _with_newcomer(partition: Partition, player: int) -> Iterator[Partition]:
    """The partition with a new player in each of its coalitions in turn, and then alone."""
    for k, coalition in enumerate(partition):
        yield (*partition[:k], (*coalition, player), *partition[k + 1 :])
    yield (*partition, (player,))


def homes_in(partition: Partition) -> dict[int, Coalition]:
    """Each player's coalition."""
    return {i: coalition for coalition in partition for i in coalition}
