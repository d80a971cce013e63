"""The three kinds of claim, and what comes of checking one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sim.claims.games import Draw, Instance, anywhere
from sim.game.game import Game


@dataclass(frozen=True)
class Claim:
    """A statement about every game of the mean task.

    Parameters
    ----------
    id : str
    check : function of a `Game`
        It returns True or False; or (value, bound), which claims value <= bound and has its closest
        approach reported; or a dict of those by name; or None if the claim says nothing about this game.
    premise : function of a `Game`, optional
        Games for which it is false are neither checked nor counted.
    statement : str
    players : (int, int)
        The fewest and the most players in a game; at most 12.
    methods : tuple of str
        Each game is checked under each of these.
    """

    id: str
    check: Callable[[Game], Any]
    premise: Callable[[Game], bool] | None = None
    statement: str = ""
    players: tuple[int, int] = (2, 6)
    methods: tuple[str, ...] = ("uniform",)
    draw: Draw = field(default=anywhere, kw_only=True, repr=False)
    examples: tuple[Instance, ...] = field(default=(), kw_only=True, repr=False)
    expected: Literal["holds", "refuted", "open"] = field(default="holds", kw_only=True, repr=False)


@dataclass(frozen=True)
class Construction:
    """A "there exists" claim. `build` yields each witness, whether it does its job, and what it shows."""

    id: str
    build: Callable[[], Iterator[tuple[Instance, bool, str]]]
    statement: str


@dataclass(frozen=True)
class Formula:
    """One method's error formula, which is checked by simulation."""

    id: str
    method: str
    statement: str


AnyClaim = Claim | Construction | Formula


class Approach(NamedTuple):
    """The game in which a value came closest to its bound, or went furthest past it."""

    name: str
    value: float
    bound: float
    sizes: tuple[int, ...]
    r: Any


@dataclass(frozen=True)
class Outcome:
    """What came of checking a claim.

    Attributes
    ----------
    id, statement : str
    status : "holds" or "refuted"
    instances : int
        The distinct games that met the premise.
    witness : str
        The counterexample, or what was built for a "there exists" claim.
    sizes, r
        That game, or None.
    replay : str
        A command that shows the counterexample again.
    counterexamples : int
    closest : tuple of (name, value, bound, sizes, r)
        The closest approach to each bound.
    expected : "holds", "refuted" or "open"
    short : bool
        Whether fewer games met the premise than were asked for.
    """

    id: str
    statement: str
    status: Literal["holds", "refuted"]
    instances: int
    witness: str = ""
    sizes: tuple[int, ...] | None = None
    r: Any = None
    replay: str = ""
    counterexamples: int = 0
    closest: tuple[Approach, ...] = ()
    expected: str = "holds"
    short: bool = False

    @property
    def surprising(self) -> bool:
        return self.expected not in (self.status, "open")
