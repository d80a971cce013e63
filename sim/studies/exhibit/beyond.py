"""Three questions that no closed form answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.game.concepts.answers import UNDECIDED
from sim.game.measured import MeasuredGame
from sim.learning.methods.catalogue import resolve_method
from sim.learning.tasks.regression import Regression
from sim.model.sizes import geometric
from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import names
from sim.studies.exhibit.lab import MEASURES, Lab
from sim.studies.shared.error_curves import error_data, error_layers
from sim.studies.shared.grid import with_settings
from sim.support.checks import listed, whole
from sim.theory.weights import CLOSED_FORM

_LEARNERS = {"least squares": ("regression", None), "ridge": ("regression", "ridge"), "logistic": ("logistic", None)}
_MATCH = 0.05


def estimated_weights(lab: Lab, players: Any, r: Any, replicates: Any) -> Iterator[Item]:
    methods = ["coarse_estimated", "fine_estimated"]
    jobs = [
        lab.job(geometric(whole("players", m, 2, 1000), 10, 160), x, methods, replicates, players=m, at=f"r = {x}")
        for x in listed("r", r)
        for m in listed("players", players)
    ]
    table = lab.simulate(jobs).query("player == 0")
    data = table[["at", "players", "method", "measured", "se", "standard"]].assign(
        cost=100 * (table["measured"] / table["standard"] - 1), cost_se=100 * table["se"] / table["standard"], none=0.0
    )
    worst, most = data.loc[data["cost"].idxmax()], data[data["players"] == data["players"].max()]
    caption = (
        "The smallest player, among sizes geometric from 10 to 160, when each replicate estimates σ² and μ_e for "
        f"itself. The cost peaks at {worst['cost']:.0f}% ({worst['players']} players, {worst['at']}), and is at most "
        f"{most['cost'].max():.0f}% with {data['players'].max()} players. Points are ± 2 se."
    )
    layers = [
        Layer(Mark.LINE, "players", "cost", "method", dashed=True),
        Layer(Mark.POINTS, "players", "cost", "method", "cost_se"),
        Layer(Mark.LEVEL, "players", "none", label="weights from the true r"),
    ]
    chart = Chart("players", "error above that of the best weights (%)", layers, "x", "at")
    yield Item("cost", "What do estimated weights cost?", caption, data, chart, kind=MEASURES)


def _conclusions(games: dict[str, MeasuredGame]) -> dict[str, str]:
    def stable(method: str, partition: str, notion: str) -> str:
        move = games[method].deviation(partition, notion)
        return "undecided" if move is UNDECIDED else "yes" if move is None else "no"

    classes = set(games["fine"].fairness().pairs.values())
    return {
        "uniform: all alone is stable": stable("uniform", "local", "individual"),
        "uniform: all together is stable": stable("uniform", "grand", "individual"),
        "coarse: all together is stable": stable("coarse", "grand", "individual"),
        "fine: all together is in the core": stable("fine", "grand", "core"),
        "fine: no pair is super-proportional": (
            "no" if "super-proportional" in classes else "undecided" if UNDECIDED in classes else "yes"
        ),
    }


def other_learners(lab: Lab, sizes: Any, sigma2: Any, replicates: Any) -> Iterator[Item]:
    """The noise variance is 4, near that of a logistic label on the scale of its log odds."""
    jobs = [
        lab.job(sizes, 4 / x, CLOSED_FORM, replicates, task, sigma2=x, learner=learner, setup=name)
        for name, (task, learner) in _LEARNERS.items()
        for x in map(float, listed("sigma2", sigma2))
    ]
    table = lab.simulate(jobs)
    table = table[table["n"] == table["n"].min()].drop_duplicates(["cell", "method"])
    data = error_data(table).assign(sigma2=table["sigma2"])
    caption = (
        f"The smallest of sizes {sizes}, with two features and noise variance 4. Ridge has penalty 1, and logistic "
        "regression is scored by excess log loss. Their weights come from a pilot run."
    )
    chart = Chart("σ², the variance between players", "error", error_layers("sigma2", data), "xy", "setup", False)
    yield Item("errors", "Error under other learners", caption, data, chart, kind=MEASURES)
    rows = [
        (job.labels["setup"], f"{float(job.cell.scale.sigma2):g}", conclusion, status)
        for job, games in zip(jobs, lab.games(jobs), strict=True)
        for conclusion, status in _conclusions(games).items()
    ]
    data = pd.DataFrame(rows, columns=["learner", "sigma2", "conclusion", "answer"])
    answers = data.pivot_table("answer", ["sigma2", "conclusion"], "learner", aggfunc="first")
    flipped = answers[(answers == "yes").any(axis=1) & (answers == "no").any(axis=1)].index
    caption = "Each answer comes from the game on measured errors. " + (
        f"The learners differ on {names([f'{what} (σ² = {x})' for x, what in flipped])}."
        if len(flipped)
        else "Wherever it is decided, the three learners give the same answer."
    )
    chart = Chart("σ²", "", [Layer(Mark.TILES, "sigma2", "conclusion", "answer")], panel="learner")
    yield Item("conclusions", "Which conclusions survive?", caption, data, chart, kind=MEASURES)


def fedavg_rounds(lab: Lab, sizes: Any, r: Any, fedavg: Any, replicates: Any) -> Iterator[Item]:
    variants: list[Any] = list(map(resolve_method, with_settings("methods", "fedavg", {"fedavg": fedavg})))
    jobs = [lab.job(sizes, x, ["uniform", *variants], replicates, Regression(5), at=f"r = {x}") for x in listed("r", r)]
    table = lab.simulate(jobs).query("player == 0")
    one_shot = table[table["method"] == "uniform"].set_index("cell")["measured"]
    table = table[table["method"] == "fedavg"]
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
    caption = (
        f"The first player of sizes {sizes}, in regression with five features. FedAvg starts with every coefficient "
        f"{variants[0].start:g} from the players' mean. After {data['rounds'].max()} rounds its error is "
        f"{last.min():.3g} to {last.max():.3g} times that of one-shot averaging."
    )
    chart = Chart("rounds", "error", layers, "xy", "at")
    yield Item("errors", "FedAvg against one-shot averaging", caption, data, chart, kind=MEASURES)
    matched = data["rounds"].where(data["measured"] <= (1 + _MATCH) * data["one_shot"])
    needed = matched.groupby([data["at"], data["series"]], sort=False).min().rename("rounds").reset_index()
    caption = f"The fewest rounds tried whose error is within {_MATCH:.0%} of one-shot averaging's, on the same draws."
    yield Item("rounds", "How many rounds does FedAvg need?", caption, needed, kind=MEASURES)
