"""Players' sizes: their check, their label, and the profiles that generate them."""

import json
from collections.abc import Callable, Sequence

import numpy as np

from sim.support.checks import InputError, as_list, is_list, real, shown, whole

MAX_PLAYERS = 2_000_000
MAX_SIZE = 10**12

Sizes = tuple[int, ...]


def check_sizes(sizes: object, least: int = 1) -> Sizes:
    if not is_list(sizes):
        raise InputError(f"sizes must be a list of record counts such as [10,20,30], not {shown(sizes)}")
    if hasattr(sizes, "to_numpy") or not hasattr(sizes, "__len__"):
        sizes = as_list(sizes)
    if not 0 < len(sizes) <= MAX_PLAYERS:
        raise InputError(f"sizes has {len(sizes):,} players; give from 1 to {MAX_PLAYERS:,}")
    values = sizes.tolist() if isinstance(sizes, np.ndarray) else sizes
    # A plain integer in range needs no call, which matters with a million players.
    return tuple(
        n if type(n) is int and 0 < n <= MAX_SIZE else whole(f"sizes[{i}]", n, least, MAX_SIZE)
        for i, n in enumerate(values)
    )


def sizes_label(sizes: Sequence[int]) -> str:
    """A JSON list up to 20 players, and a short description beyond."""
    if len(sizes) <= 20:
        return json.dumps(list(sizes))
    return f"{len(sizes)} players, {min(sizes)} to {max(sizes)}, total {sum(sizes)}"


def _players(players: object, low: int = 1) -> int:
    return whole("profile.players", players, low, MAX_PLAYERS)


def _size(name: str, value: object) -> int:
    return whole(f"profile.{name}", value, 1, MAX_SIZE)


def _ends(smallest: object, largest: object) -> tuple[int, int]:
    low = _size("smallest", smallest)
    high = _size("largest", largest)
    if low > high:
        raise InputError(f"profile.smallest ({low}) is above profile.largest ({high})")
    return low, high


def equal(players: int, size: int) -> Sizes:
    return (_size("size", size),) * _players(players)


def linear(players: int, smallest: int, largest: int) -> Sizes:
    return check_sizes(np.linspace(*_ends(smallest, largest), _players(players)).round().astype(int))


def geometric(players: int, smallest: int, largest: int) -> Sizes:
    return check_sizes(np.geomspace(*_ends(smallest, largest), _players(players)).round().astype(int))


def small_and_large(players: int, smallest: int, largest: int, large_players: int) -> Sizes:
    low, high = _ends(smallest, largest)
    count = _players(players)
    large = whole("profile.large_players", large_players, 0, count)
    return (low,) * (count - large) + (high,) * large


def one_giant(players: int, smallest: int, largest: int) -> Sizes:
    return small_and_large(players, smallest, largest, 1)


def lognormal(players: int, median: float, spread: float, smallest: int, seed: int) -> Sizes:
    """Sorted draws of median·exp(spread·Z), raised to `smallest` where they fall below it."""
    rng = np.random.default_rng(whole("profile.seed", seed, 0, 2**63))
    logs = real("profile.spread", spread, 0, 5) * rng.standard_normal(_players(players))
    draws = real("profile.median", median, 1, MAX_SIZE) * np.exp(np.sort(logs))
    return check_sizes(draws.round().clip(_size("smallest", smallest), MAX_SIZE).astype(int))


PROFILES: dict[str, Callable[..., Sizes]] = {
    "explicit": check_sizes,
    **{f.__name__: f for f in (equal, linear, geometric, small_and_large, one_giant, lognormal)},
}
