"""Many splits, and what they show.

Splits reuse the same records, so more of them are not more evidence. Following Nadeau and Bengio, the variance of
the mean of J paired differences is their variance times 1/J + n_test/n_train, in place of 1/J.
"""

import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sim.game.concepts.answers import Deviation, Undecided
from sim.game.concepts.costs import resolve_cost
from sim.game.errors.measured import MeasuredErrors
from sim.game.errors.table import TableErrors
from sim.game.game import TableGame
from sim.game.measured import MeasuredGame
from sim.model.partition import Partition
from sim.montecarlo.statistics import moments
from sim.runtime.execution import Execution, each
from sim.runtime.store import Store
from sim.sites.heldout.splits import COUNTS, METHODS, Scores, Trial, run_splits
from sim.support.numeric import Floats
from sim.theory.paired import ROUNDING

_WORTH_PROCESSES_SECONDS, _SECONDS_A_TASK = 5, 1
# Which fits each method rests on: a site's own, its tuning ones, or the pooled one.
_ROLES = {"local": [0], "uniform": [0], "coarse": [0, 1], "pooled": [2], "constant": []}


@dataclass(frozen=True)
class Standing:
    """An arrangement, its cost, who would move on the measured means, and what is shown beyond chance."""

    partition: Partition
    cost: float
    move: Deviation | None
    shown: Deviation | Undecided | None


@dataclass(frozen=True)
class SiteGame:
    """The game under uniform federation. `rivals` counts the partitions not shown to cost more than the best."""

    standings: dict[str, Standing]
    rivals: int
    shapley: Floats
    errors: pd.DataFrame


def stored_splits(trial: Trial, splits: int, store: Store | None) -> list[Floats | None]:
    return [store.best(f"{trial.key}/{k}", 1, width=1)[1] if store else None for k in range(splits)]


def measure_splits(trial: Trial, splits: int, execution: Execution, store: Store) -> Scores:
    """The scores of all splits, along a last axis. The first one run is timed, to choose how to run the rest."""
    found = stored_splits(trial, splits, store)

    def keep(numbers: list[int], results: list[Floats]) -> None:
        for k, result in zip(numbers, results, strict=True):
            found[k] = result
            store.put(f"{trial.key}/{k}", 1, result, keep=True)
        store.commit_if_due()

    if missing := [k for k, known in enumerate(found) if known is None]:
        start = time.perf_counter()
        keep(missing[:1], run_splits((trial, missing[:1])))
        seconds, rest = time.perf_counter() - start, missing[1:]
        size = max(1, min(int(_SECONDS_A_TASK / seconds), len(rest) // (4 * execution.count)))
        tasks = [(trial, rest[at : at + size]) for at in range(0, len(rest), size)]
        with closing(
            each(run_splits, tasks, execution, seconds * len(rest) > _WORTH_PROCESSES_SECONDS, "Splits")
        ) as results:
            for (_, numbers), result in zip(tasks, results, strict=True):
                keep(numbers, result)
    parts = [trial.unpacked(flat) for flat in found if flat is not None]
    return Scores(*(np.stack(part, axis=-1) for part in zip(*parts, strict=True)))


def _overlap(trial: Trial) -> Floats:
    return np.asarray(trial.tested / (trial.cohort.n - trial.tested))


def comparisons(trial: Trial, scores: Scores, alpha: float) -> pd.DataFrame:
    """A row for each site and method. The intervals hold together at 1 − alpha, by Bonferroni's correction."""
    cohort, splits, local = trial.cohort, scores.methods.shape[2], scores.methods[0]
    methods = [name for name in METHODS if name in ("local", "constant", *trial.methods)]
    widening, tests = np.sqrt(1 + splits * _overlap(trial)), len(local) * (len(methods) - 1)
    # However many splits there are, a site has only so many records.
    bar = -stdtrit(np.minimum(splits, cohort.n) - 1, alpha / 2 / tests)
    parts = []
    for name in methods:
        losses = scores.methods[METHODS.index(name)]
        measured, se = moments.mean_and_se(moments.summarise(losses))
        gaps = moments.differences(losses, local)[0]
        diff, diff_se = moments.mean_and_se(moments.summarise(gaps))
        reach, base = bar * widening * diff_se, np.where(local.mean(axis=1) > 0, local.mean(axis=1), np.nan)
        # Differences that never vary, as a discrete loss at a tiny site may give, say nothing of their spread.
        decided = (abs(diff) > reach) & (diff_se > ROUNDING * abs(diff))
        counts = scores.counts[:, _ROLES[name]].sum(axis=(1, 3)).astype(int)
        part = {"site": cohort.names, "n": cohort.n, "method": name, "measured": measured, "se": widening * se}
        part |= {
            "diff": diff,
            "diff_se": widening * diff_se,
            "diff_low": diff - reach,
            "diff_high": diff + reach,
            "gain": 0 - diff / base,
        }
        part["comparison"] = np.select(
            [~gaps.any(axis=1), decided & (diff < 0), decided], ["same", "better", "worse"], "undecided"
        )
        parts.append(pd.DataFrame(part | {"splits": splits} | dict(zip(COUNTS, counts, strict=True))))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def site_game(trial: Trial, scores: Scores, alpha: float) -> SiteGame | None:
    """None for over 10 sites, without `uniform`, or where a user's metric falls below 0."""
    if not trial.coalitions[0] or scores.coalitions.min() < 0:
        return None
    losses = {(j, c): scores.coalitions[j, k] for j, own in enumerate(trial.coalitions) for k, c in enumerate(own)}
    repeats = {c: np.array([losses[j, c] for j in c]) for _, c in losses}
    sizes, names = tuple(trial.cohort.n.tolist()), tuple(trial.cohort.names)
    measured = MeasuredGame(
        MeasuredErrors(sizes, repeats, alpha, overlap=_overlap(trial).max(), names=names), resolve_cost("weighted")
    )
    means = TableGame(
        TableErrors(sizes, names, {c: rows.mean(axis=1).tolist() for c, rows in repeats.items()}),
        resolve_cost("weighted"),
    )
    best, *rivals = measured.cheapest()
    named = {"best": best, "all together": measured.checked("grand"), "all alone": measured.checked("local")}
    standings = {
        name: Standing(p, measured.cost(p), means.deviation(p), measured.deviation(p)) for name, p in named.items()
    }
    return SiteGame(standings, len(rivals), means.shapley(), means.to_table())
