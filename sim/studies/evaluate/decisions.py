"""What each site should do, from the methods that share models and not records."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.sites.heldout.comparisons import AgainstAlone, Compared, SiteGame
from sim.support.labels import Word
from sim.theory.paired import Sign

# A measured gain under this share of a site's loss is not worth a word.
_WORTH_NOTING = 0.01


class Prospect(Word):
    """How a site fares under the way of federating that suits it best. The value says how sure that is."""

    GAINS = "the gain is beyond chance"
    SEEMS_TO_GAIN = "it seems to gain, but that may be chance"
    NO_SIGN_OF_GAIN = "no sign of a gain, though one is not ruled out"
    UNCHANGED = "federating changes nothing"
    LOSES = "the loss is beyond chance"
    UNSCORED = "it could not be scored"
    FAILED = "undecided, as a fit failed"


class Gain(NamedTuple):
    """The share by which a method improves on learning alone, with its interval."""

    share: float
    low: float
    high: float


class SiteDecision(NamedTuple):
    """`harmful` has the methods that are shown to do the site harm. With no `partners`, all sites take part."""

    best: AgainstAlone
    gain: Gain
    prospect: Prospect
    harmful: list[AgainstAlone]
    partners: list[int]


def gain_of(result: AgainstAlone, alone: AgainstAlone, site: int) -> Gain:
    size = abs(alone.measured[site])
    reach = result.reach[site] / size if size else np.nan
    share = result.gain[site]
    return Gain(share, share - reach, share + reach)


def decisions(compared: Compared, game: SiteGame | None) -> Iterator[SiteDecision]:
    """One for each site; or none, if no method federates. The intervals hold together, so the best may be picked."""
    with_all = [result for result in compared.others if result.is_federated]
    if not with_all:
        return
    for site in range(len(compared.alone.measured)):
        partners = _partners(game, site) if game else []
        ways = [*with_all, game.in_best] if game and partners else with_all
        shown_better = [result for result in ways if result.signs[site] == Sign.BETTER]
        not_worse = [result for result in ways if result.signs[site] != Sign.WORSE]
        candidates = shown_better or not_worse or ways
        best = candidates[np.nan_to_num([result.difference.mean[site] for result in candidates], nan=np.inf).argmin()]
        harmful = [result for result in with_all if result.signs[site] == Sign.WORSE]
        if game and best is not game.in_best:
            partners = []
        yield SiteDecision(best, gain_of(best, compared.alone, site), _prospect(best, site), harmful, partners)


def _partners(game: SiteGame, site: int) -> list[int]:
    """The others in its coalition of the best arrangement, unless that is all sites.

    Some coalition always looks good by luck, so it must be shown to beat staying alone: for this site, or overall.
    """
    (coalition,) = (coalition for coalition in game.best.partition if site in coalition)
    is_shown = game.in_best.signs[site] == Sign.BETTER or not game.is_alone_a_rival
    return [other for other in coalition if other != site] if is_shown and len(game.best.partition) > 1 else []


def _prospect(best: AgainstAlone, site: int) -> Prospect:
    decided = {Sign.BETTER: Prospect.GAINS, Sign.WORSE: Prospect.LOSES, Sign.SAME: Prospect.UNCHANGED}
    if best.signs[site] in decided:
        return decided[best.signs[site]]
    if best.rests_on_failure[site]:
        return Prospect.FAILED
    if not best.splits[site]:
        return Prospect.UNSCORED
    return Prospect.SEEMS_TO_GAIN if best.gain[site] >= _WORTH_NOTING else Prospect.NO_SIGN_OF_GAIN
