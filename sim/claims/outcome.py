"""What comes of checking a claim."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from sim.support.labels import Word


class ClaimStatus(Word):
    HOLDS = "holds"
    REFUTED = "refuted"
    UNTESTED = "untested"
    FAULT = "fault"


class Expectation(Word):
    HOLDS = "holds"
    REFUTED = "refuted"
    OPEN = "open"


class Evidence(Word):
    # A machine checked the statement itself.
    PROVED = "proved"
    # A machine checked some steps, and only prose joins them to the statement.
    ARGUED = "argued"
    WITNESS = "witness"
    SIMULATED = "simulated"
    SAMPLED = "sampled"
    NONE = ""


# A value and the bound that it is claimed not to pass.
Bounded = tuple[Fraction | float, Fraction | float]


@dataclass(frozen=True)
class Refutation:
    """What a check may return in place of False, to say what is wrong in this game. It counts as false.

    Parameters
    ----------
    reason : str
    bounded : (value, bound), optional
        The value that has passed its bound, to be reported among the closest approaches.
    """

    reason: str
    bounded: Bounded | None = None

    def __bool__(self) -> bool:
        return False


class Approach(NamedTuple):
    """The game in which a value came closest to its bound, or went furthest past it."""

    name: str
    value: float
    bound: float
    sizes: tuple[int, ...]
    r: Fraction


@dataclass(frozen=True)
class Outcome:
    """What came of checking a claim.

    Attributes
    ----------
    id, statement : str
    status : "holds", "refuted", "untested" or "fault"
        A claim is untested if no game met its premise. A fault is sharesim's: its fast and its plain game disagree.
    evidence : "proved", "argued", "witness", "sampled" or "simulated"
        "proved" means that a machine checked the statement itself, and "argued" that it checked only the steps of an
        argument. It is empty where there is none. `proof` says what came of the claim's proof, if it has one.
    players : int or None
        If it is proved or argued only for up to so many players, that number.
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
    status: ClaimStatus
    instances: int
    witness: str = ""
    sizes: tuple[int, ...] | None = None
    r: Fraction | None = None
    replay: str = ""
    counterexamples: int = 0
    closest: tuple[Approach, ...] = ()
    expected: Expectation = Expectation.HOLDS
    short: bool = False
    evidence: Evidence = Evidence.NONE
    proof: str = ""
    broken_proof: bool = False
    players: int | None = None

    @property
    def surprising(self) -> bool:
        """Whether it makes a run exit with 3."""
        if self.broken_proof or self.status == ClaimStatus.FAULT:
            return True
        if self.status == ClaimStatus.UNTESTED or self.expected == Expectation.OPEN:
            return False
        return (self.status == ClaimStatus.REFUTED) != (self.expected == Expectation.REFUTED)
