"""Every built-in claim, in the papers' order, and the choice among them."""

from typing import Any

from sim.claims.claim import AnyClaim, Claim
from sim.claims.statements import anarchy, fairness, optimality, stability
from sim.support import plugins
from sim.support.checks import InputError, choice, listed, shown, suggestion, whole
from sim.theory.weights import CLOSED_FORM

MAX_PLAYERS = 12
CLAIMS = {
    claim.id: claim
    for claim in (*stability.CLAIMS, *optimality.CLAIMS, *anarchy.CLAIMS, *fairness.CLAIMS, *anarchy.CONJECTURES)
}


def select(wanted: Any) -> list[tuple[AnyClaim, str | None]]:
    """Each claim, with the name by which a command can ask for it if it has one."""
    found: dict[str, tuple[AnyClaim, str | None]] = {}
    for entry in listed("claims", list(CLAIMS) if wanted is None else wanted):
        for claim, name in _matches(entry):
            if found.setdefault(claim.id, (claim, name))[0] is not claim:
                raise InputError(f"claims has two different claims with the id {claim.id}")
    return list(found.values())


def _matches(entry: Any) -> list[tuple[AnyClaim, str | None]]:
    if not isinstance(entry, str) or ":" in entry:
        name = entry if isinstance(entry, str) else None
        return [(_own(plugins.load("claims", name) if name else entry), name)]
    ids = [entry] if entry in CLAIMS else [name for name in CLAIMS if entry and name.startswith(entry)]
    if not ids:
        groups = dict.fromkeys(name.partition(".")[0] for name in CLAIMS)
        raise InputError(
            f"claims: no id starts with {shown(entry)}.{suggestion(entry, [*CLAIMS, *groups])} "
            f"The prefixes are {', '.join(groups)}"
        )
    return [(CLAIMS[name], name) for name in ids]


def _own(claim: Any) -> Claim:
    if not isinstance(claim, Claim) or not isinstance(claim.id, str) or not callable(claim.check):
        raise InputError(f"claims takes ids, prefixes and sim.Claim(id, check) objects, not {shown(claim)}")
    if len(ends := listed("players", claim.players)) != 2:
        raise InputError(f"claim {claim.id}: players must be a pair, the fewest and the most")
    fewest = whole(f"players of claim {claim.id}", ends[0], 1, MAX_PLAYERS)
    whole(f"players of claim {claim.id}", ends[1], fewest, MAX_PLAYERS)
    if claim.proof is not None and not callable(claim.proof):
        raise InputError(f"claim {claim.id}: proof must be a sim.Inequality")
    for method in listed("methods", claim.methods):
        choice(f"methods of claim {claim.id}", method, CLOSED_FORM)
    return claim
