"""An answer stands only if the fits that failed are too few to change it."""

import numpy as np
import pytest

import sim

pytestmark = pytest.mark.filterwarnings("ignore:.*failed")


class Fragile:
    """The mean task, whose fit fails where the noise was worst. Its formula is `factor` times the true one."""

    dim = 1
    batched = True

    def __init__(self, limit, factor=1.0):
        self.limit = limit
        self.factor = factor

    def draw(self, rng, theta, n, noise_variance):
        noise = rng.standard_normal((len(theta), n))
        # The fit is told how bad the draw was.
        badness = np.repeat(abs(noise.sum(axis=1)) / np.sqrt(n), n).reshape(-1, n, 1)
        return badness, theta + np.sqrt(noise_variance)[:, None] * noise

    def fit(self, x, y):
        if x.max() > self.limit:
            raise ValueError("no convergence")
        return y.mean(axis=1)

    def loss(self, models, theta):
        return ((models - theta) ** 2).sum(axis=1)

    def local_error(self, n, mu_e):
        return self.factor * mu_e / n

    def bias_unit(self, sigma2):
        return sigma2


def simulated(limit, factor=1.0, **keys):
    keys = {"methods": ["local"], "replicates": 8000, "tolerance": 0.05} | keys
    return sim.simulate([4], r=10, task=Fragile(limit, factor), jobs=1, **keys)


@pytest.mark.parametrize("limit", [1.2, 2.4, 2.7])
def test_a_mean_that_has_lost_its_worst_draws_neither_bears_out_a_false_formula_nor_refutes_the_true_one(limit):
    (true,) = simulated(limit).itertuples()
    (fitted_to_the_rest,) = simulated(limit, true.measured / true.theory).itertuples()
    assert true.z < -3
    assert true.verdict == fitted_to_the_rest.verdict == "inconclusive"
    assert "fits failed" in true.reason


@pytest.mark.parametrize(("factor", "verdict"), [(1, "agree"), (0.6, "disagree"), (1.6, "disagree")])
def test_a_few_failures_leave_the_verdict(factor, verdict):
    (row,) = simulated(3.2, factor, replicates=1500).itertuples()
    assert row.failed > 0
    assert row.verdict == verdict


@pytest.mark.parametrize(("limit", "is_decided"), [(2.2, False), (3.6, True)])
def test_comparisons_and_measured_games_are_decided_only_where_few_fits_failed(limit, is_decided):
    keys = {"sizes": [2, 2], "r": 50, "task": Fragile(limit), "replicates": 4000, "jobs": 1}
    table = sim.simulate(methods=["uniform"], baseline="local", **keys)
    assert table["failed"].any()
    assert set(table["comparison"]) == {"same", "better" if is_decided else "undecided"}
    game = sim.measure_game(**keys)
    assert (game.optimal() is not sim.UNDECIDED) == is_decided
    assert (game.deviation("grand") is None) == is_decided
    choices = sim.run(study="strategy", errors="measured", actions=[2, 8], effort=0.01, **keys).table
    assert (choices["undecided_count"][0] == 0) == is_decided


def test_the_guard_on_heavy_tails_covers_a_method_that_acts_alone():
    def third(members):
        return members.estimates / 3

    third.theory = lambda sizes, e, b: (e + 4 * b) / 9
    third.alone = True
    keys = {"prior": "student_t", "prior_df": 2.5, "partition": "local", "replicates": 20_000, "jobs": 1}
    table = sim.simulate([6], r=10, methods=["local", third], **keys)
    assert list(table["verdict"]) == ["agree", "inconclusive"]
    assert "too heavy a tail" in table["reason"][1]


def test_a_learner_that_fails_on_the_trial_records_alone_is_not_refused():
    def timid(x, y):
        if abs(y.mean()) > 0.2:
            raise ValueError("too large")
        return y.mean()

    (row,) = sim.simulate([12], r=10, learner=timid, methods=["local"], replicates=200, jobs=1).itertuples()
    assert 0 < row.failed < 200


def test_the_parts_of_the_error_leave_out_a_replicate_whose_second_draw_has_no_fit():
    (row,) = simulated(3.0, measures=["squared_bias", "variance"], replicates=2000).itertuples()
    assert row.failed
    assert abs(row.squared_bias) < 4 * row.squared_bias_se
    assert abs(row.variance - row.measured) < 4 * (row.variance_se + row.se)
