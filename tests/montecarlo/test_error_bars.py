"""Each standard error of the simulator, and each bar that follows from alpha, against SciPy or a sum by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sim
from sim.learning.tasks.catalogue import resolve_task
from sim.model.checked_cell import make_cell
from sim.model.scale import resolve_scale
from sim.montecarlo.assembly import assemble
from sim.montecarlo.forecast import forecast
from sim.montecarlo.plan import Plan
from sim.montecarlo.statistics import built_in, measures, moments, verdicts
from sim.montecarlo.statistics.failures import failure_margin, margin_of_batches
from sim.montecarlo.statistics.verdicts import Claimed, SecondLook, Thresholds
from sim.report.estimates import averaged, slopes
from sim.report.sweep import Sweep
from sim.runtime.store import open_store
from sim.studies.shared.catalogue import VOCABULARY
from sim.studies.validate.sweep import sweep_of
from sim.theory.paired import Difference, Sign, bonferroni_bar, holm_bars

pytestmark = pytest.mark.filterwarnings("ignore:.*failed")

ALPHA = 0.03
SE = 0.001
REPLICATES = 2000
GAME = {"sizes": [4, 9], "r": 10, "replicates": REPLICATES, "jobs": 1}

on_each_side = pytest.mark.parametrize(("nudge", "is_past"), [(0.999, False), (1.001, True)], ids=["short", "past"])


def bar(comparisons, alpha=ALPHA):
    return stats.norm.isf(alpha / 2 / comparisons)


def looking_at(means):
    """A second look that finds these means."""
    means = np.array(means, dtype=float)
    return lambda rows: SecondLook(means[rows], np.full(rows.sum(), SE), np.full(rows.sum(), 64_000))


def judged(z, again=None, *, se=SE, sides=0, margin=0.0, is_signed=True):
    """Rows that lie z standard errors from the theory 1, followed by three that have no theory."""

    def padded(values):
        return np.append(values, np.zeros(3))

    ones = np.ones(len(z) + 3)
    theory = np.append(np.ones(len(z)), [np.nan] * 3)
    claimed = Claimed(theory, np.full(len(ones), "", dtype=object), sides * ones, ones, is_signed)
    look_again = looking_at(1 + SE * padded(again or z))
    used = np.full(len(ones), REPLICATES)
    columns = verdicts.judge(1 + se * padded(z), se * ones, used, claimed, Thresholds(ALPHA, 0.01), look_again, margin)
    return pd.DataFrame(columns._asdict())[: len(z)]


def compared(z, again=None):
    """Rows that differ by z standard errors, followed by one that cannot be tested and one that is the same."""
    difference = Difference(SE * np.array([*z, 1, 0]), SE * np.array([1] * len(z) + [1, 0]))
    testable = np.array([True] * len(z) + [False, True])
    look_again = looking_at(SE * np.array([*(again or z), 0, 0]))
    return list(verdicts.compare(difference, np.full(len(testable), 10**6), testable, ALPHA, look_again)[: len(z)])


def test_the_bars_are_bonferronis_and_holms():
    assert bonferroni_bar(ALPHA, 7) == pytest.approx(bar(7))
    assert bonferroni_bar(ALPHA, 7, df=5) == pytest.approx(stats.t.isf(ALPHA / 14, 5))
    # The last two would pass the last bar, but Holm's test has stopped before it.
    z = np.array([9, 2.3, 20, 2.35])
    assert list(holm_bars(z, ALPHA)) == pytest.approx([bar(3), np.inf, bar(4), np.inf])


@pytest.mark.parametrize("overlap", [0, 0.25])
def test_a_paired_difference_has_the_t_statistic(overlap):
    new, old = np.random.default_rng(0).normal(5, 1, (2, 3, 12))
    t = stats.ttest_rel(new, old, axis=1).statistic / np.sqrt(1 + 12 * overlap)
    difference = Difference.between(new, old, overlap)
    np.testing.assert_allclose(difference.z, abs(t))
    assert list(difference.signs(0.999 * abs(t))) == list(np.sign(t))
    assert set(difference.signs(1.001 * abs(t))) == {Sign.UNKNOWN}


def test_merged_moments_give_the_standard_error_of_all_the_values():
    values = np.random.default_rng(0).exponential(size=(2, 170)) + np.arange(170) / 50
    values[1, 5] = np.nan
    merged = moments.merge(*(moments.summarise(part.copy()) for part in np.split(values, [70], axis=1)))
    np.testing.assert_allclose(moments.mean_and_se(merged)[1], stats.sem(values, axis=1, nan_policy="omit"))


def test_the_score_of_a_loss_is_that_of_a_gamma_distribution():
    measured = np.array([0.8, 0.9, 1.1, 1.2])
    exact = stats.norm.ppf(stats.gamma.cdf(measured, 400, scale=1 / 400))
    np.testing.assert_allclose(verdicts.normal_scores(measured, measured / 20, np.ones(4)), abs(exact), rtol=0.001)
    # A plain z of −2.18 is past the bar, and its score is not.
    assert bar(1) < 2.18
    assert list(judged([-2.18], se=0.009, is_signed=False)["verdict"]) == ["agree"]


@on_each_side
def test_a_row_is_suspect_past_holms_bar_over_the_tested_rows(nudge, is_past):
    z = [50, -nudge * bar(3), 1, 0]
    rows = judged(z, again=[50, -50, 50, 50])
    assert list(rows["verdict"]) == ["disagree", "disagree" if is_past else "agree", "agree", "agree"]
    assert list(rows["z"]) == pytest.approx(z)


@on_each_side
def test_the_second_look_shares_a_hundredth_of_alpha_among_the_suspects(nudge, is_past):
    rows = judged([50, 50, 50, 0], again=[nudge * bar(3, ALPHA / 100), 50, -50, 0])
    assert list(rows["verdict"]) == ["disagree" if is_past else "inconclusive", "disagree", "inconclusive", "agree"]


@on_each_side
def test_a_wide_se_agrees_only_within_the_tolerance_or_well_within_a_bound(nudge, is_past):
    assert set(judged([0], se=nudge * 0.01)["verdict"]) == {"inconclusive" if is_past else "agree"}
    rows = judged([-nudge * bar(3), 0, 0], se=0.05, sides=1)
    assert rows["verdict"][0] == ("agree" if is_past else "inconclusive")


@on_each_side
def test_failed_fits_leave_a_verdict_unless_their_margin_reaches_the_bar_of_all_rows(nudge, is_past):
    rows = judged([nudge * bar(4) - 1], margin=SE)
    assert list(rows["verdict"]) == ["inconclusive" if is_past else "agree"]


def test_a_failed_fit_may_lie_twenty_standard_deviations_out():
    margins = failure_margin(np.full(4, 3.0), np.array([1000, 995, 991, 989]), 1000)
    assert list(margins) == pytest.approx([0, 20 * 3 * 0.005, 20 * 3 * 0.009, np.inf])
    values = np.random.default_rng(0).exponential(size=(2, 1000)) + np.arange(1000) % 4
    values[:, :5] = np.nan
    batches = moments.summarise_batches(values, 0, 4).reshape(2, 4, -1)
    assert margin_of_batches(batches, 1000) == pytest.approx(20 * np.nanstd(values, axis=1).max() * 0.005)


@pytest.mark.parametrize("failed", [0, 5])
def test_every_verdict_on_a_tail_is_the_binomial_tests(failed):
    above = np.arange(20.0, 90.0)
    rows = np.ones(len(above), dtype=int)
    tails = verdicts.judge_tails(above, (1000 - failed) * rows, failed * rows, 0.05 * rows, ALPHA)
    level = ALPHA / 2 / len(above)
    chance = stats.binom(1000, 0.05)
    # Only 50 are expected above the bound, so a row agrees only if it is well within it.
    tests = [chance.sf(above - 1) <= level, chance.cdf(above + failed) <= level]
    assert list(tails.verdict) == list(np.select(tests, ["disagree", "agree"], "inconclusive"))
    hangs_on_failures = (chance.sf(above + failed - 1) <= level) & ~tests[0]
    assert ["fits failed" in reason for reason in tails.reason] == list(hangs_on_failures)
    used = stats.binom(1000 - failed, 0.05)
    np.testing.assert_allclose(tails.z, (above - used.mean()) / used.std(), atol=1e-12)


@on_each_side
def test_a_comparison_is_decided_past_holms_bar_over_the_tested_rows(nudge, is_past):
    words = compared([50, -nudge * bar(3), 1, 0.5], again=[50, -50, 50, 50])
    assert words == ["worse", "better" if is_past else "undecided", "undecided", "undecided"]


@on_each_side
def test_a_comparison_that_skewness_could_explain_needs_a_second_look(nudge, is_past):
    safe = bar(4) + 100 * (2 * bar(4) ** 2 + 1) / (6 * 1000)
    decided = "worse" if is_past else "undecided"
    assert compared([nudge * safe, 1, 1, 1], again=[0, 0, 0, 0])[0] == decided
    doubtful = 0.99 * safe
    words = compared([doubtful, doubtful, doubtful, 50], again=[nudge * bar(3, ALPHA / 100), 50, -50, 0])
    assert words == [decided, "worse", "undecided", "worse"]


def halved(members):
    return members.estimates / 2


halved.bound = lambda sizes: 7.0
halved.tail = lambda sizes, delta: 2.0


class Fragile:
    """The mean task, whose fit fails a few times in a thousand."""

    dim = 1
    batched = True

    def draw(self, rng, theta, n, noise_variance):
        noise = rng.standard_normal((len(theta), n))
        return noise[:, :, None], theta + np.sqrt(noise_variance)[:, None] * noise

    def fit(self, x, y):
        if x[..., 0, 0].max() > 2.9:
            raise ValueError("no convergence")
        return y.mean(axis=1)

    def loss(self, models, theta):
        return ((models - theta) ** 2).sum(axis=1)


def calls_of(monkeypatch, module, name):
    """The arguments of each call, as they come."""
    calls = []
    real = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


def margin_by_hand(sd, values):
    return 20 * sd * np.isnan(values).mean(axis=-1)


def sd_of(values):
    return np.nanstd(values, axis=-1, ddof=1)


def test_each_test_of_a_table_gets_the_users_alpha_and_the_margin_of_its_failed_fits(monkeypatch):
    of_means = calls_of(monkeypatch, built_in, "judge")
    of_pairs = calls_of(monkeypatch, built_in, "compare")
    of_parts = calls_of(monkeypatch, measures, "judge")
    keys = GAME | {"task": Fragile(), "methods": ["local", "coarse"], "w": [0.95, 0.1]}
    table = sim.simulate(**keys, baseline="local", measures=["variance"], alpha=ALPHA, tolerance=0.04)
    local, own = sim.losses(**keys)
    assert np.isnan(own).any(axis=1).all()
    rows = table["method"] == "coarse"

    _, se, _, _, thresholds, _, margin = of_means[0]
    np.testing.assert_allclose(se[rows], stats.sem(own, axis=1, nan_policy="omit"))
    assert thresholds == Thresholds(ALPHA, 0.04)
    np.testing.assert_allclose(margin[rows], margin_by_hand(sd_of(own), own))

    difference, _, _, alpha, _ = of_pairs[0]
    assert alpha == ALPHA
    assert list(sd_of(own - local) < sd_of(own)) == [True, False]
    np.testing.assert_allclose(difference.se[rows], stats.sem(own - local, axis=1, nan_policy="omit"))
    np.testing.assert_allclose(difference.blur[rows], margin_by_hand(np.fmax(sd_of(own - local), sd_of(own)), own))

    _, se, used, _, thresholds, _, margin = of_parts[0]
    assert thresholds == Thresholds(ALPHA, 0.04)
    np.testing.assert_allclose(se[rows], table["variance_se"][rows])
    np.testing.assert_allclose(margin[rows], (20 * se * np.sqrt(used) * (1 - used / REPLICATES))[rows])


def test_a_tail_bound_is_tested_at_the_users_alpha(monkeypatch):
    calls = calls_of(monkeypatch, built_in, "judge_tails")
    sim.simulate(**GAME, methods=[halved], delta=0.1, alpha=ALPHA)
    assert [alpha for *_, alpha in calls] == [ALPHA]


def test_a_run_and_its_saved_plan_have_the_users_thresholds(run):
    result = run(f"sizes=[4,9] r=10 methods=[local] replicates=64 alpha={ALPHA} tolerance=0.04 report=false jobs=1")
    assert result.summary["alpha"] == ALPHA
    with open_store(result.folder) as store:
        assert Plan.saved_in(store).thresholds == Thresholds(ALPHA, 0.04)


def test_a_second_look_has_the_standard_error_of_its_longer_run(monkeypatch):
    calls = calls_of(monkeypatch, built_in, "judge")
    table = sim.simulate(**GAME, methods=["local"])
    look_again = calls[0][5]
    again = look_again(np.array([True, True]))
    assert list(again.replicates) == [32 * REPLICATES] * 2
    # A squared normal has the variance 2. So many of them give their deviation with a standard error of 0.74%.
    np.testing.assert_allclose(again.se, table["theory"] * np.sqrt(2 / again.replicates), rtol=0.03)


def test_a_measure_has_the_standard_error_of_its_values():
    def squared(models, theta):
        return ((models - theta) ** 2).sum(axis=2)

    table = sim.simulate(**GAME, methods=["local"], measures=[squared])
    np.testing.assert_allclose(table["squared_se"], stats.sem(sim.losses(**GAME, methods=["local"])[0], axis=1))


@on_each_side
def test_a_row_is_precise_if_its_se_is_within_that_share_of_its_mean(nudge, is_past):
    keys = GAME | {"sizes": [4], "methods": ["local"]}
    losses = sim.losses(**keys).ravel()
    reached = stats.sem(losses) / losses.mean()
    assert list(sim.simulate(**keys, precision=nudge * reached)["precise"]) == [is_past]


def test_a_run_aims_just_past_the_count_that_its_first_look_calls_for():
    keys = GAME | {"sizes": [4], "methods": ["local"], "replicates": 2048}
    losses = sim.losses(**keys).ravel()
    table = sim.simulate(**keys | {"replicates": 10_000}, precision=stats.sem(losses) / losses.mean() / 1.5)
    assert table["replicates"][0] == pytest.approx(2048 * 1.5**2, rel=0.15)


def test_the_replicates_foreseen_for_a_precision_are_the_square_of_the_spread_over_it():
    job = assemble(make_cell([4], resolve_scale(10), resolve_task("mean")), ["local"], precision=0.001)
    losses = sim.losses([4], 10, methods=["local"], replicates=job.step, jobs=1).ravel()
    assert forecast([job], None).replicates == pytest.approx((stats.variation(losses, ddof=1) / 0.001) ** 2, abs=1)


def test_the_percentages_of_a_figure_have_the_standard_errors_of_the_losses():
    keys = GAME | {"methods": ["local", halved]}
    table = sweep_of(sim.simulate(**keys, baseline="local", delta=0.1)).table
    local, own = sim.losses(**keys)
    alone, bounded, tails = table[:2], table[table["judged"] == "at most"], table[table["judged"] == "tail"]
    np.testing.assert_allclose(alone["formula_gap_se"], 100 * stats.sem(local, axis=1) / (10 / np.array([4, 9])))
    np.testing.assert_allclose(bounded["share_of_bound_se"], 100 * stats.sem(own, axis=1) / 7)
    np.testing.assert_allclose(tails["tail_share_se"], 100 * stats.sem(own > 2, axis=1))
    # The delta method, for a ratio of two means.
    base = local.mean(axis=1, keepdims=True)
    linearised = (own - own.mean(axis=1, keepdims=True) / base * local) / base
    np.testing.assert_allclose(bounded["gain_se"], 100 * stats.sem(linearised, axis=1))


def sweep_over_x(y, se, draws):
    table = pd.DataFrame({"x": [1.0, 2.0, 8.0], "y": y, "y_se": se, "method": "local"})
    return Sweep(table, ["method", "x"], VOCABULARY, "y", draws=draws)


@pytest.mark.parametrize(
    ("y", "draws", "se"),
    [
        ([1.0, 5.0, 30.0], (), stats.sem([1, 5, 30])),
        ([5.0, 5.0, 5.1], ("x",), np.sqrt(1 + 4 + 9) / 3),
        ([5.0, 5.0, 5.1], (), (1 + 2 + 3) / 3),
    ],
    ids=["the spread is wider", "noise of their own", "shared noise"],
)
def test_an_average_has_students_interval_and_no_less_than_its_noise(y, draws, se):
    (mean,) = averaged(sweep_over_x(y, [1.0, 2.0, 3.0], draws), ["x"], "y").sweep.table.itertuples()
    assert mean.y_se == pytest.approx(se)
    assert (mean.y_low, mean.y_high) == pytest.approx(stats.t.interval(0.95, 2, np.mean(y), se))


@pytest.mark.parametrize(("draws", "norm"), [(("x",), 2), ((), 1)], ids=["noise of their own", "shared noise"])
def test_a_slopes_standard_error_sums_how_far_each_points_error_moves_it(draws, norm):
    y, se = np.array([9.0, 5.0, 2.0]), np.array([3e-6, 1e-6, 2e-6])
    fitted = [stats.linregress(np.log([1, 2, 8]), np.log(moved)).slope for moved in (y, *(y + np.diag(se)))]
    (law,) = slopes(sweep_over_x(y, se, draws), "x", "y").itertuples()
    assert law.slope_se == pytest.approx(np.linalg.norm(np.subtract(fitted[1:], fitted[0]), norm), rel=1e-4)


def test_a_figures_error_bars_reach_two_standard_errors():
    result = sim.run(**GAME, methods=["local"])
    (axes,) = result.plot(x="n").axes
    ends = [segment[:, 1] for bars in axes.collections for segment in bars.get_segments()]
    table = result.table
    np.testing.assert_allclose(ends, table[["measured"]].to_numpy() + np.outer(table["se"], [-2, 2]))
