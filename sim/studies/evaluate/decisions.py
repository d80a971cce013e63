"""What each site should do, from the methods that share models and not records."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.sites.heldout.comparisons import AgainstAlone, Compared
from sim.support.labels import Word
from sim.theory.paired import Sign
from sim.theory.weights import UNIFORM

# A measured gain or loss under this share of a site's loss is not worth a word.
_WORTH_NOTING = 0.01


class Prospect(Word):
    """How a site fares under the way of federating that suits it best. The value says how sure that is."""

    GAINS = "the gain is beyond chance"
    SEEMS_TO_GAIN = "it seems to gain, but that may be chance"
    NO_SIGN_OF_GAIN = "no sign of a gain, though one is not ruled out"
    UNCHANGED = "federating changes nothing"
    LOSES = "the loss is beyond chance"
    UNSCORED = "it could not be scored"


class Gain(NamedTuple):
    """The share by which a method improves on learning alone, with its interval."""

    share: float
    low: float
    high: float


class SiteDecision(NamedTuple):
    """`harmful` has the methods that are shown to do the site harm. Sharing is uniform federation."""

    best: AgainstAlone
    gain: Gain
    prospect: Prospect
    harmful: list[AgainstAlone]
    seems_harmed_by_sharing: bool


def gain_of(result: AgainstAlone, alone: AgainstAlone, site: int) -> Gain:
    size = abs(alone.measured[site])
    reach = result.reach[site] / size if size else np.nan
    share = result.gain[site]
    return Gain(share, share - reach, share + reach)


def decisions(compared: Compared) -> Iterator[SiteDecision]:
    """One for each site; or none, if no method federates. The intervals hold together, so the best may be picked."""
    federated = [result for result in compared.others if result.is_federated]
    if not federated:
        return
    for site in range(len(compared.alone.measured)):
        shown_better = [result for result in federated if result.signs[site] == Sign.BETTER]
        not_worse = [result for result in federated if result.signs[site] != Sign.WORSE]
        candidates = shown_better or not_worse or federated
        best = candidates[np.nan_to_num([result.difference.mean[site] for result in candidates], nan=np.inf).argmin()]
        harmful = [result for result in federated if result.signs[site] == Sign.WORSE]
        seems_harmed = any(
            result.full_name == UNIFORM.name and result.gain[site] <= -_WORTH_NOTING for result in federated
        )
        yield SiteDecision(best, gain_of(best, compared.alone, site), _prospect(best, site), harmful, seems_harmed)


def _prospect(best: AgainstAlone, site: int) -> Prospect:
    decided = {Sign.BETTER: Prospect.GAINS, Sign.WORSE: Prospect.LOSES, Sign.SAME: Prospect.UNCHANGED}
    if best.signs[site] in decided:
        return decided[best.signs[site]]
    if not best.splits[site]:
        return Prospect.UNSCORED
    return Prospect.SEEMS_TO_GAIN if best.gain[site] >= _WORTH_NOTING else Prospect.NO_SIGN_OF_GAIN
