"""The three kinds of claim, and what comes of checking one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sim.claims.games import Draw, Instance, anywhere
from sim.claims.proving.prover import Proof
from sim.game.errors.by_size import ErrorsBySize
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
    many : bool
        Also try games of a few sizes with many players of each, up to 200 in all: one for every 25 of the others.
        One whose search would be long is passed over.
    proof : Inequality, optional
        If z3 proves it, the claim's evidence is "proved". That it implies the claim is for you to see to. The
        claim is still tried on games.
    """

    id: str
    check: Callable[[Game], Any]
    premise: Callable[[Game], bool] | None = None
    statement: str = ""
    players: tuple[int, int] = (2, 6)
    methods: tuple[str, ...] = ("uniform",)
    many: bool = field(default=False, kw_only=True)
    proof: Proof | None = field(default=None, kw_only=True, repr=False)
    # A claim that is slow to check takes this fraction of the games, where they are over 500.
    share: float = field(default=1, kw_only=True, repr=False)
    draw: Draw = field(default=anywhere, kw_only=True, repr=False)
    examples: tuple[Instance, ...] = field(default=(), kw_only=True, repr=False)
    expected: Literal["holds", "refuted", "open"] = field(default="holds", kw_only=True, repr=False)


@dataclass(frozen=True)
class Construction:
    """A "there exists" claim. `build` yields each witness, whether it does its job, and what it shows."""

    id: str
    build: Callable[[], Iterator[tuple[Instance, bool, str]]]
    statement: str
    proof: Proof | None = None


@dataclass(frozen=True)
class Formula:
    """One method's error formula, which is checked by simulation."""

    id: str
    method: str
    statement: str


AnyClaim = Claim | Construction | Formula


def formulas(game: Game) -> ErrorsBySize:
    """The errors of any sizes under this game's method and r."""
    by_size = game.source.by_size
    assert by_size is not None
    return by_size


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
    status : "holds", "refuted", "untested" or "fault"
        A claim is untested if no game met its premise. A fault is sharesim's: its fast and its plain game disagree.
    evidence : "proved", "witness", "sampled" or "simulated"
        It is empty where there is none. `proof` says what came of the claim's proof, if it has one.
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
    status: Literal["holds", "refuted", "untested", "fault"]
    instances: int
    witness: str = ""
    sizes: tuple[int, ...] | None = None
    r: Any = None
    replay: str = ""
    counterexamples: int = 0
    closest: tuple[Approach, ...] = ()
    expected: str = "holds"
    short: bool = False
    evidence: str = ""
    proof: str = ""
    broken_proof: bool = False

    @property
    def surprising(self) -> bool:
        """Whether it makes a run exit with 3."""
        as_expected = self.status == "untested" or self.expected in (self.status, "open")
        return self.broken_proof or self.status == "fault" or not as_expected
