from pathlib import Path

import pytest

import sim

CASES = [
    ("r=0", "r must be above 0"),
    ("r=-1", "r must be above 0"),
    ("r=nan", "r must be a finite number"),
    ("r=inf", "needs mu_e"),
    ("r=1 sigma2=1 mu_e=1", "at most two"),
    ("r=1,10", "add -m"),
    ("sizes=[]", "sizes has 0 players"),
    ("sizes=[0,5]", "sizes[0]"),
    ("sizes=[2.5,5]", "sizes[0] must be a whole number"),
    ("sizes=[3,9] task=regression", "at least 4"),
    ("sizes=[5,5] v=[[0.5,0.4],[0,1]]", "sum to 0.9"),
    ("task=regression task.covariance=[[1,2],[2,1]]", "task.covariance is not positive definite"),
    ("sizes=[5,5,5] partition=[[0,1]]", "misses player 2"),
    ("sizes=[5,5] partition=[[0,1],[1]]", "repeats player 1"),
    ("replicats=5", "Did you mean replicates?"),
    ("+rr=3", "no key 'rr'"),
    ("task=regresion", "Did you mean regression?"),
    ("profile=equal profile.largest=3", "profile.largest does not apply"),
    ("methods=[fin]", "Did you mean fine?"),
    ("study=gme", "Did you mean game?"),
    ("study=game replicates=5", "errors=measured"),
    ("alpha=1", "alpha must be above 0 and below 1"),
    ("replicates=1e11", "replicates must be a whole number from 1 to"),
    ("sizes=[1e11]", "sampler=exact"),
    ("r=1 sampler=exact noise=laplace", "no exact sampling distribution"),
    ("profile=equal profile.players=200000", "limits are 100,000 players"),
    ("study=game profile.players=40", "questions=[optimum,partition,dynamics,fairness]"),
    ("study=game errors=measured profile.players=9", "limit for a game on measured errors is 8"),
    ("study=game task=logistic", "errors=measured"),
    ("study=claims claims=anarcy", "Did you mean anarchy?"),
    ("study=search players=13", "players must be a whole number from 2 to 12"),
    ("study=advise", "data=example"),
    ("experiment=papr", "Did you mean paper?"),
    ("experiment=bad.yaml", "bad.yaml is not valid YAML: line"),
]


@pytest.mark.parametrize(("words", "message"), CASES)
def test_bad_input_is_refused_before_any_work(run, words, message):
    Path("bad.yaml").write_text("r: [1, 2\nsizes: 3\n")
    result = run(words)
    assert result.status == 2 and message in result.err and len(result.err) < 700 and not result.folder.exists()


def test_a_folder_that_cannot_be_written_or_is_not_ours(run):
    Path("file").touch()
    assert "cannot be written" in run("r=1", "file/run").err
    Path("results.csv").write_text("mine")
    assert "would be lost" in run("r=1", ".").err and Path("results.csv").read_text() == "mine"


def test_the_library_raises_value_errors():
    with pytest.raises(ValueError, match="r must be above 0"):
        sim.simulate([5], r=0)
    with pytest.raises(ValueError, match="noize"):
        sim.simulate([5], r=1, noize="laplace")
