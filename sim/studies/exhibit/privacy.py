"""Personalisation under privacy, after Liu, Hu, Wu and Smith.

*On Privacy and Personalization in Cross-Silo Federated Learning*, NeurIPS 2022. The formula is that of their public
code. The method is written as a user would write it.
"""

from collections.abc import Iterator

import numpy as np

from sim.learning.methods.own import Members
from sim.model.sizes import check_sizes
from sim.report.findings import Chart, Item, Layer, Mark
from sim.report.words import number
from sim.studies.exhibit.exhibit_run import ExhibitRun
from sim.support.checks import InputError, listed, real
from sim.support.lists import names
from sim.support.numeric import Floats

# λ is tried at these multiples of the best one.
_MULTIPLES = 2.0 ** np.arange(-5, 6)


def personalised(members: Members, lam: float, sigma_dp: float) -> Floats:
    """Each player adds noise to its own estimate, and takes (own + λ·mean of all)/(1 + λ)."""
    noise = members.rng.standard_normal(members.estimates.shape) * (sigma_dp / members.sizes)[:, None]
    private = members.estimates + noise
    return np.asarray((private + lam * private.mean(axis=1, keepdims=True)) / (1 + lam))


def personalised_error(sizes: Floats, local_errors: Floats, bias: float, lam: float, sigma_dp: float) -> Floats:
    """(1 − 1/K)·(s² + λ²σ²)/(1 + λ)² + s²/K for K equal players, with s² = μ_e/n + σ_dp²/n²."""
    players = len(sizes)
    variance = local_errors + (sigma_dp / sizes) ** 2
    return (1 - 1 / players) * (variance + lam**2 * bias) / (1 + lam) ** 2 + variance / players


personalised.theory = personalised_error  # type: ignore[attr-defined]


def privacy_personalisation(
    run: ExhibitRun, sizes: object, r: object, sigma_dp: object, replicates: object
) -> Iterator[Item]:
    counts = check_sizes(sizes)
    if len(set(counts)) > 1 or len(counts) < 2:
        raise InputError("sizes must be two or more equal players, as Liu et al.'s formula is for those")
    n = counts[0]
    noises = [real("sigma_dp", value, 0) for value in listed("sigma_dp", sigma_dp)]
    # σ² is 1, so the best λ is s².
    best = {noise: real("r", r) / n + (noise / n) ** 2 for noise in noises}
    jobs = [
        run.job(
            counts, r, [{"name": personalised, "lam": lam, "sigma_dp": noise} for lam in top * _MULTIPLES], replicates
        )
        for noise, top in best.items()
    ]
    table = run.simulate(jobs).query("player == 0")
    data = table[["measured", "se", "theory", "verdict"]].assign(
        lam=np.outer(list(best.values()), _MULTIPLES).ravel(),
        privacy=np.repeat([f"σ_dp = {noise:g}" for noise in best], len(_MULTIPLES)),
    )
    data["best"] = data["theory"].where(np.tile(_MULTIPLES == 1, len(best)))
    least = data.loc[data.groupby("privacy", sort=False)["measured"].idxmin()]
    layers = [
        Layer(Mark.LINE, "lam", "theory", "privacy", label="formula"),
        Layer(Mark.POINTS, "lam", "measured", "privacy", "se", "± 2 standard errors"),
        Layer(Mark.RINGS, "lam", "best", label="best λ = s²/σ²"),
    ]
    caption = (
        f"Liu et al.'s error for {len(counts)} players of {n} records, at r = {r}. More noise calls for more sharing: "
        f"the formula's best λ is {names([number(lam, 3) for lam in best.values()])}, and of those tried the least "
        f"error was measured at {names([number(lam, 3) for lam in least['lam']])}."
    )
    chart = Chart("λ, the weight on the mean of all", "error", layers, "xy")
    yield Item("errors", "Personalisation under privacy", caption, data, chart)
