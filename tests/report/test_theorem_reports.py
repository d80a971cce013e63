import numpy as np
import pytest

import sim
from sim.montecarlo.statistics.verdicts import Thresholds
from sim.studies.validate.findings import validation_findings

SIZES = [4, 8, 16]


def alone(**theorems):
    def mine(members):
        return members.estimates

    vars(mine).update(theorems)
    return mine


def local_error(factor):
    return lambda sizes, mu_e: factor * mu_e / sizes


def swept(method, **keys):
    keys = {"profile.size": SIZES, "profile.players": 2, "replicates": 20_000} | keys
    return sim.run(profile="equal", r=8, methods=["uniform", method], **keys)


def test_an_error_with_every_form_of_theorem_is_drawn_compared_and_worded_once():
    def tail(sizes, mu_e, delta):
        return mu_e / sizes / delta

    method = alone(bound=local_error(2), lower=local_error(0.5), rate=local_error(10), tail=tail)
    run = swept(method, baseline="uniform", delta=[0.2, 0.1])
    assert run.status == 0 and run.summary["verdicts"]["no_theory"] == 0
    assert sum(run.summary["comparisons"].values()) == 12 and len(run.data("comparisons")) == 6
    assert "upper bound of mine holds in every row" in run.text and "the rate's is −1.00" in run.text
    assert np.allclose(run.data("rates")["slope"], -1, atol=4 * run.data("rates")["slope_se"].max())
    errors = run.table.query("judged == 'at most' and player == 0")["measured"]
    (axes,) = run.plot("error_vs_profile.size", method="mine").axes
    (points,) = (line for line in axes.lines if line.get_linestyle() == "None")
    assert list(points.get_ydata()) == list(errors)
    hatched = [list(line.get_ydata()) for line in axes.lines if line.get_path_effects()]
    assert hatched == [[4, 2, 1], [1, 0.5, 0.25]]
    shares = run.table.query("judged == 'tail'")["measured"]
    assert sorted(run.data("tail_share")["tail_share"]) == pytest.approx(sorted(100 * shares))
    with pytest.raises(sim.InputError, match="y=tail_share"):
        run.plot(x="profile.size", judged="tail")


def test_a_false_tail_bound_is_worded_as_a_share():
    run = swept(alone(tail=local_error(1)), replicates=2000)
    assert run.status == 3 and "of its losses are above the tail bound, which allows 5%" in run.text
    assert "tail bound of mine FAILS in 6 of 6 rows" in run.text


def test_a_part_of_the_error_that_disagrees_is_the_headline():
    run = sim.run(sizes=SIZES, r=[1, 10], methods=["uniform"], measures=["squared_bias", "variance"], replicates=20_000)
    drawn = run.data("bias_variance")
    assert run.status == 0 and list(drawn.query("part == 'variance'")["amount"]) == list(run.table["variance"])
    findings = validation_findings(run.table.assign(variance_verdict="disagree").fillna({"reason": ""}), Thresholds())
    assert findings.status == 3 and findings.text[0].startswith("The variance DISAGREES")


def test_rounds_and_a_measure_that_bears_the_name_of_a_derived_column():
    def halving(members):
        for done in range(1, 4):
            yield members.estimates * (1 - 0.5**done)

    def gain(models, theta):
        return (models - theta)[:, :, 0]

    run = swept(halving, baseline="uniform", aggregate="weighted", measures=[gain], replicates=1000)
    assert len(set(run.figures)) == len(run.figures) and "after the last round" in run.text
    assert list(run.data("gain_vs_round")["gain"]) == list(run.table["gain"])
    assert list(run.data("error_vs_round")["measured"]) == list(run.table["measured"])
    last = run.table[run.table["round"].isna() | (run.table["round"] == 3)]
    assert list(run.data("error_vs_profile.size")["measured"]) == list(last["measured"])
