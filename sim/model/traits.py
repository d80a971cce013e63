"""Traits: named numbers for each player, beside its size. `privacy` and `offsets` are the model's own."""

import inspect
import json
import keyword
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from sim.support import plugins
from sim.support.checks import InputError, Numbers, UsersFunction, exact, is_list, listed, real, shown
from sim.support.identity import stored_as
from sim.support.numeric import Arithmetic, Constant, Ints, NumberType, Vector

PRIVACY = "privacy"
OFFSETS = "offsets"
# A trait is a column of the table, and an argument of users' functions, so it cannot bear one of their names.
_TAKEN = (
    "sizes", "n", "r", "sigma2", "mu_e", "task", "dim", "method", "methods", "method_settings", "player", "players",
    "members", "coalition", "errors", "local_errors", "bias", "replicates", "measured", "se", "theory", "z", "verdict",
    "reason", "cell", "profile", "partition", "learner", "sampler", "prior", "noise", "departures", "seed", "standard",
    "failed", "unconverged", "used", "precise", "precision", "limit", "light", "key", "paired", "quantiles", "diff",
    "diff_se", "harmed", "pairs", "comparison", "judged", "tightness", "stability", "cost", "fee", "max_size",
    "preference", "loss", "optimal", "start", "dynamics", "rational", "saving", "undecided", "setup", "effort",
    "choose", "actions", "equilibria", "given", "alike", "self", "error", "optimal_cost", "optimal_status",
    "optimal_deviation", "optimal_rivals", "local_cost", "local_status", "local_deviation", "grand_cost",
    "grand_status", "grand_deviation", "partition_cost", "partition_status", "partition_deviation", "best_stable",
    "best_stable_cost", "best_stable_status", "best_stable_deviation", "worst_stable", "worst_stable_cost",
    "worst_stable_status", "worst_stable_deviation", "stable_count", "shown_stable", "undecided_count", "price_reason",
    "price_of_anarchy", "price_of_anarchy_exact", "price_of_anarchy_se", "price_of_stability",
    "price_of_stability_exact", "price_of_stability_se", "dynamics_moves", "dynamics_end", "fairness_ratio",
    "fairness_bound", "fairness_measure", "least_core_epsilon", "payments_hold", "payments_partition",
    "best_equilibrium", "best_equilibrium_cost", "worst_equilibrium", "worst_equilibrium_cost", "shown_equilibria",
    "given_cost", "given_status", "given_deviation", "aggregate", "place", "harmed_se", "weighted", "unweighted",
    "round", "doubt", "tail_bound", "squared_bias",
)  # fmt: skip
_MOST_LABELLED = 20

# Each trait's name, with one number for all players or one for each.
TraitsSpec = Mapping[str, Numbers]


@stored_as("Traits")
@dataclass(frozen=True)
class Traits:
    """Each trait's value for every player, as it was typed."""

    by_name: dict[str, tuple[Fraction, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.by_name)

    def __hash__(self) -> int:
        return hash(frozenset(self.by_name.items()))

    def has(self, name: str) -> bool:
        """Whether it has this trait, and that is not 0 for everyone."""
        return any(self.by_name.get(name, ()))

    @property
    def change_the_model(self) -> bool:
        return self.has(PRIVACY) or self.has(OFFSETS)

    def arrays(self, number: NumberType[Arithmetic] = float) -> dict[str, Vector]:
        """Each trait over all players, in this type of number."""
        kind = float if number is float else object
        return {name: np.array(list(map(number, values)), dtype=kind) for name, values in self.by_name.items()}

    def with_values(self, name: str, values: Iterable[Fraction]) -> "Traits":
        return Traits(self.by_name | {name: tuple(values)})

    def of(self, players: Sequence[int]) -> "Traits":
        return Traits({name: tuple(values[i] for i in players) for name, values in self.by_name.items()})

    @property
    def labels(self) -> dict[str, object]:
        """Each trait as one cell of a table: its number if all players share it, and otherwise a list."""
        return {name: _label(values) for name, values in self.by_name.items()}


NO_TRAITS = Traits()


def _label(values: tuple[Fraction, ...]) -> object:
    if len(set(values)) == 1:
        return float(values[0])
    if len(values) > _MOST_LABELLED:
        return f"{len(values):,} values from {float(min(values)):g} to {float(max(values)):g}"
    return json.dumps([int(value) if value.denominator == 1 else float(value) for value in values])


def make_traits(players: int, traits: object = None, privacy: object = None, offsets: object = None) -> Traits:
    """The traits for a user's arguments, which are checked."""
    if isinstance(traits, Traits):
        return traits
    if not isinstance(traits, Mapping | None):
        raise InputError(f"traits must map names to numbers, as in {{'epsilon': [1, 2, 4]}}; not {shown(traits)}")
    by_name = {}
    for name, values in (traits or {}).items():
        _check_name(name)
        by_name[name] = _for_each_player(f"traits.{name}", values, players)
    if privacy is not None:
        by_name[PRIVACY] = _for_each_player(PRIVACY, privacy, players, least=0)
    if offsets is not None:
        by_name[OFFSETS] = _for_each_player(OFFSETS, offsets, players)
    return Traits(by_name)


def _check_name(name: object) -> None:
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise InputError(f"a trait's name must be a word such as epsilon, not {shown(name)}")
    if name in (PRIVACY, OFFSETS):
        raise InputError(f"traits.{name} has a key of its own; write {name}=…")
    check_unshadowed([name], _TAKEN)


def check_column_name(who: str, name: str) -> None:
    """Refuse a name of the user's that one of sharesim's own columns has."""
    if name in _TAKEN:
        raise InputError(f"{who} would shadow sharesim's own {name}; give it another name")


def check_unshadowed(traits: Iterable[str], columns: Container[str]) -> None:
    """Refuse a trait that is named like another column of its table, such as that of a swept key."""
    for name in traits:
        if name in columns and name not in (PRIVACY, OFFSETS):
            raise InputError(f"traits.{name} would shadow sharesim's own {name}; give the trait another name")


def _for_each_player(key: str, given: object, players: int, least: float = -1e50) -> tuple[Fraction, ...]:
    values = listed(key, given) if is_list(given) else [given]
    if is_list(given) and len(values) != players:
        raise InputError(
            f"{key} has {len(values)} values for {players} players. Give one for each, or one number for all; "
            f"to sweep it, use -m {key}=a,b"
        )
    for value in values:
        real(key, value, least)
    numbers = tuple(exact(key, value) for value in values)
    return numbers if is_list(given) else numbers * players


def traits_named_by(who: str, function: UsersFunction, names: Iterable[str], positional: int) -> list[str]:
    """The traits that a user's function takes by name, after its first arguments. One that is a setting is refused."""
    try:
        parameters = dict(list(plugins.signature(function).parameters.items())[positional:])
    except (TypeError, ValueError):
        return []
    named = [name for name in names if name in parameters]
    for name in named:
        if parameters[name].default is not inspect.Parameter.empty and parameters[name].default is not None:
            raise InputError(
                f"the trait {name} shadows the setting {name} of {who}. Rename one, or leave that argument without a "
                "default, so that it gets the trait"
            )
    return named


@dataclass(frozen=True)
class Particulars:
    """What an error formula must know of the players beyond their sizes and local errors, in one type of number.

    `sent` is what privacy adds to the error of an estimate that is sent, and `offset_unit` the loss of being off by 1
    in every coefficient. `actual` has the local errors over each site's factor on Σ, where features differ.
    `spanned` is the share of all directions that each player's records span, where some have too few to span all.
    """

    traits: Mapping[str, Vector] = field(default_factory=dict)
    sent: Vector | None = None
    offsets: Vector | None = None
    offset_unit: Constant = 0
    clusters: Ints | None = None
    correlation: Constant = 0
    actual: Vector | None = None
    spanned: Vector | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the papers' formulas hold as they are."""
        is_related = self.offsets is not None or self.clusters is not None
        return not is_related and self.sent is None and self.actual is None and self.spanned is None

    def of(self, members: Sequence[int]) -> "Particulars":
        if self is NO_PARTICULARS:
            return self
        at = list(members)
        arrays = {name: getattr(self, name) for name in ("sent", "offsets", "clusters", "actual", "spanned")}
        sliced = {name: values[at] for name, values in arrays.items() if values is not None}
        return replace(self, traits={name: values[at] for name, values in self.traits.items()}, **sliced)


NO_PARTICULARS = Particulars()
