"""Three questions that no closed form answers."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from sim.game.concepts.answers import UNDECIDED, Notion
from sim.game.concepts.fairness import Proportionality
from sim.game.measured import MeasuredGame
from sim.learning.methods.catalogue import resolve_method
from sim.learning.methods.fedavg import FedAvg
from sim.learning.tasks.regression import Regression
from sim.model.sizes import geometric
from sim.report.findings import Chart, Item, Layer, Mark
from sim.studies.exhibit.exhibit_run import ExhibitRun
from sim.studies.shared.error_curves import error_data, error_layers
from sim.studies.shared.grid import with_settings
from sim.studies.shared.keys import Keys
from sim.support.checks import listed, whole
from sim.support.lists import names
from sim.theory.weights import CLOSED_FORM

_LEARNERS = {"least squares": ("regression", None), "ridge": ("regression", "ridge"), "logistic": ("logistic", None)}
_MATCH = 0.05


def estimated_weights(run: ExhibitRun, players: object, r: object, replicates: object) -> Iterator[Item]:
    methods = ["coarse_estimated", "fine_estimated"]
    jobs = [
        run.job(geometric(whole("players", m, 2, 1000), 10, 160), x, methods, replicates, players=m, at=f"r = {x}")
        for x in listed("r", r)
        for m in listed("players", players)
    ]
    table = run.simulate(jobs).query("player == 0")
    data = table[["at", "players", "method", "measured", "se", "standard"]].assign(
        cost=100 * (table["measured"] / table["standard"] - 1), cost_se=100 * table["se"] / table["standard"], none=0.0
    )
    worst = data.loc[data["cost"].idxmax()]
    most = data[data["players"] == data["players"].max()]
    caption = (
        "The smallest player, among sizes geometric from 10 to 160, when each replicate estimates σ² and μ_e for "
        f"itself. The cost peaks at {worst['cost']:.0f}% ({worst['players']} players, {worst['at']}), and is at most "
        f"{most['cost'].max():.0f}% with {data['players'].max()} players. Bars are ± 2 standard errors."
    )
    layers = [
        Layer(Mark.LINE, "players", "cost", "method", dashed=True),
        Layer(Mark.POINTS, "players", "cost", "method", "cost_se"),
        Layer(Mark.LEVEL, "players", "none", label="weights from the true r"),
    ]
    chart = Chart("players", "error above that of the best weights (%)", layers, "x", "at")
    yield Item("cost", "What do estimated weights cost?", caption, data, chart)


def _is_stable(game: MeasuredGame, partition: str, notion: Notion) -> str:
    move = game.deviation(partition, notion)
    if move is UNDECIDED:
        return "undecided"
    return "yes" if move is None else "no"


def _is_never_super_proportional(game: MeasuredGame) -> str:
    classes = set(game.fairness().pairs.values())
    if Proportionality.SUPER in classes:
        return "no"
    return "undecided" if UNDECIDED in classes else "yes"


def _conclusions(games: dict[str, MeasuredGame]) -> dict[str, str]:
    return {
        "uniform: all alone is stable": _is_stable(games["uniform"], "local", Notion.INDIVIDUAL),
        "uniform: all together is stable": _is_stable(games["uniform"], "grand", Notion.INDIVIDUAL),
        "coarse: all together is stable": _is_stable(games["coarse"], "grand", Notion.INDIVIDUAL),
        "fine: all together is in the core": _is_stable(games["fine"], "grand", Notion.CORE),
        "fine: no pair is super-proportional": _is_never_super_proportional(games["fine"]),
    }


def other_learners(run: ExhibitRun, sizes: object, sigma2: object, replicates: object) -> Iterator[Item]:
    """The noise variance is 4, near that of a logistic label on the scale of its log odds."""
    jobs = [
        run.job(sizes, 4 / x, CLOSED_FORM, replicates, task, sigma2=x, learner=learner, setup=name)
        for name, (task, learner) in _LEARNERS.items()
        for x in map(float, listed("sigma2", sigma2))
    ]
    table = run.simulate(jobs)
    table = table[table["n"] == table["n"].min()].drop_duplicates(["cell", "method"])
    data = error_data(table).assign(sigma2=table["sigma2"])
    caption = (
        f"The smallest of sizes {sizes}, with two features and noise variance 4. Ridge has penalty 1, and logistic "
        "regression is scored by excess log loss. Their weights come from a pilot run."
    )
    chart = Chart("σ², the variance between players", "error", error_layers("sigma2", data), "xy", "setup", False)
    yield Item("errors", "Error under other learners", caption, data, chart)
    rows = [
        (job.labels["setup"], f"{float(job.cell.scale.sigma2):g}", conclusion, status)
        for job, games in zip(jobs, run.games(jobs), strict=True)
        for conclusion, status in _conclusions(games).items()
    ]
    data = pd.DataFrame(rows, columns=["learner", "sigma2", "conclusion", "answer"])
    answers = data.pivot_table("answer", ["sigma2", "conclusion"], "learner", aggfunc="first")
    flipped = answers[(answers == "yes").any(axis=1) & (answers == "no").any(axis=1)].index
    caption = "Each answer comes from the game on measured errors. "
    if len(flipped):
        differences = [f'"{conclusion}" at σ² = {variance}' for variance, conclusion in flipped]
        caption += f"The learners differ on {names(differences)}."
    else:
        caption += "Wherever it is decided, the three learners give the same answer."
    chart = Chart("σ²", "", [Layer(Mark.TILES, "sigma2", "conclusion", "answer")], panel="learner")
    yield Item("conclusions", "Which conclusions survive?", caption, data, chart)


def fedavg_rounds(run: ExhibitRun, sizes: object, r: object, fedavg: Keys, replicates: object) -> Iterator[Item]:
    variants = [cast(FedAvg, resolve_method(each)) for each in with_settings("methods", "fedavg", {"fedavg": fedavg})]
    jobs = [run.job(sizes, x, ["uniform", *variants], replicates, Regression(5), at=f"r = {x}") for x in listed("r", r)]
    table = run.simulate(jobs).query("player == 0")
    # In each cell, one-shot averaging has the first row.
    is_variant = table["cell"].duplicated()
    one_shot = table[~is_variant].set_index("cell")["measured"]
    table = table[is_variant]
    data = table[["at", "measured", "se"]].assign(
        rounds=np.tile([m.rounds for m in variants], len(jobs)),
        series=np.tile([f"local steps {m.local_steps}, rate {m.learning_rate:g}" for m in variants], len(jobs)),
        one_shot=table["cell"].map(one_shot),
    )
    layers = [
        Layer(Mark.LINE, "rounds", "measured", "series", dashed=True),
        Layer(Mark.POINTS, "rounds", "measured", "series", "se"),
        Layer(Mark.LEVEL, "rounds", "one_shot", label="one-shot averaging (uniform)"),
    ]
    last = (data["measured"] / data["one_shot"])[data["rounds"] == data["rounds"].max()]
    start = "one record's standard deviation" if variants[0].start is None else f"{variants[0].start:g}"
    caption = (
        f"The first player of sizes {sizes}, in regression with five features. FedAvg starts with every coefficient "
        f"{start} from the players' mean. After {data['rounds'].max()} rounds its error is "
        f"{last.min():.3g} to {last.max():.3g} times that of one-shot averaging."
    )
    chart = Chart("rounds", "error", layers, "xy", "at")
    yield Item("errors", "FedAvg against one-shot averaging", caption, data, chart)
    matched = data["rounds"].where(data["measured"] <= (1 + _MATCH) * data["one_shot"])
    needed = matched.groupby([data["at"], data["series"]], sort=False).min().rename("rounds").reset_index()
    caption = f"The fewest rounds tried whose error is within {_MATCH:.0%} of one-shot averaging's, on the same draws."
    yield Item("rounds", "How many rounds does FedAvg need?", caption, needed)
