"""Every built-in claim, in the papers' order, and the choice among them."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sim.claims.claim import AnyClaim, Claim
from sim.claims.games import FEW_PLAYERS, name_of
from sim.claims.proving.inequality import Inequality
from sim.claims.statements import anarchy, fairness, optimality, stability
from sim.game.game import game_of
from sim.learning.methods.catalogue import method_entries
from sim.support import plugins
from sim.support.checks import InputError, listed, shown, suggestion, whole

_GROUPS = (
    stability.CLAIMS,
    optimality.CLAIMS,
    anarchy.CLAIMS,
    fairness.CLAIMS,
    anarchy.CONJECTURES,
    optimality.PAYMENTS,
)
CLAIMS = {claim.id: claim for group in _GROUPS for claim in group}


class ChosenClaim(NamedTuple):
    """A claim, and the name by which a command can ask for it. One that was given from Python has none."""

    claim: AnyClaim
    name: str | None


def select(wanted: object) -> list[ChosenClaim]:
    """The distinct claims that these ids, prefixes, places and objects stand for. None stands for all of ours."""
    by_id: dict[str, ChosenClaim] = {}
    for entry in listed("claims", list(CLAIMS) if wanted is None else wanted):
        for chosen in _matches(entry):
            first = by_id.setdefault(chosen.claim.id, chosen)
            if first.claim is not chosen.claim:
                raise InputError(f"claims has two different claims with the id {chosen.claim.id}")
    return list(by_id.values())


def _matches(entry: object) -> Iterator[ChosenClaim]:
    if not isinstance(entry, str):
        yield ChosenClaim(_checked(entry), None)
    elif ":" in entry:
        yield ChosenClaim(_checked(plugins.load("claims", entry)), entry)
    else:
        for name in _ids(entry):
            yield ChosenClaim(CLAIMS[name], name)


def _ids(prefix: str) -> list[str]:
    if prefix in CLAIMS:
        return [prefix]
    ids = [name for name in CLAIMS if name.startswith(prefix)]
    if not prefix or not ids:
        groups = dict.fromkeys(name.partition(".")[0] for name in CLAIMS)
        raise InputError(
            f"claims: no id starts with {shown(prefix)}.{suggestion(prefix, [*CLAIMS, *groups])} "
            f"The prefixes are {', '.join(groups)}"
        )
    return ids


def _checked(claim: object) -> Claim:
    """A user's own claim."""
    if not isinstance(claim, Claim) or not isinstance(claim.id, str) or not callable(claim.check_of_a_game):
        raise InputError(f"claims takes ids, prefixes and sim.Claim(id, check) objects, not {shown(claim)}")
    ends = listed("players", claim.players)
    if len(ends) != 2:
        raise InputError(f"claim {claim.id}: players must be a pair, the fewest and the most")
    fewest = whole(f"players of claim {claim.id}", ends[0], 1, FEW_PLAYERS)
    whole(f"players of claim {claim.id}", ends[1], fewest, FEW_PLAYERS)
    if claim.proof is not None and not isinstance(claim.proof, Inequality):
        raise InputError(f"claim {claim.id}: proof must be a sim.Inequality")
    if isinstance(claim.check, Inequality):
        _check_inequality(claim, claim.check)
    if claim.loss is not None and (claim.methods != Claim.methods or isinstance(claim.check, Inequality)):
        raise InputError(f"claim {claim.id}: loss takes the place of methods, and an inequality has its own")
    try:
        for subject in claim.subjects:
            game_of(subject, (1,) * fewest, Fraction(1))
    except InputError as error:
        raise InputError(f"methods of claim {claim.id}: {error}") from error
    return claim


def _check_inequality(claim: Claim, inequality: Inequality) -> None:
    if claim.proof is not None:
        raise InputError(f"claim {claim.id}: its check is an inequality, which is its own proof. Leave out proof")
    if tuple(method_entries(claim.methods)) not in (Claim.methods, (inequality.method,)):
        about = name_of(inequality.subject)
        raise InputError(f"claim {claim.id}: its inequality is about the method {about}. Leave out methods")
