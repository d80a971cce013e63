"""Records as hospitals keep them: each fault gets the right answer, a warning before the answer, or a refusal."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import sim
from sim.sites.data.example import example_patients, example_records
from sim.sites.data.layout import make_layout
from sim.sites.data.records import gather
from sim.sites.heldout.reading import make_cohort
from tests.sites.test_estimation import HEART, SHARED

public = pytest.mark.skipif(not (SHARED / "data").exists(), reason="the public data sets are not part of the project")


def stays(seed=0, rows=240):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"site": np.repeat(list("ABCD"), rows // 4), "age": rng.normal(60, 12, rows).round()})
    frame["lab"] = rng.normal(5, 1, rows).round(2)
    frame["stay"] = (0.1 * frame["age"] + frame["lab"] + rng.normal(0, 2, rows)).round(1)
    return frame


def visits(seed=0, patients=30, each=6):
    """Sites that do not differ. Each patient has a level of their own, which their features do not show."""
    rng = np.random.default_rng(seed)
    count = 4 * patients
    people = pd.DataFrame({"site": np.repeat(list("ABCD"), patients), "patient": [f"P{k}" for k in range(count)]})
    people = people.assign(age=rng.normal(60, 12, count).round(), bmi=rng.normal(27, 4, count).round(1))
    people["sbp"] = 100 + 0.5 * people["age"] + rng.normal(0, 8, count)
    frame = people.loc[people.index.repeat(each)].reset_index(drop=True)
    return frame.assign(sbp=frame["sbp"] + rng.normal(0, 2, len(frame)))


def cohort(data, outcome="stay", site="site", **keys):
    return make_cohort(data, make_layout(site, outcome, **keys), {}, 0, None)


STAYS = stays()
IS_B = STAYS["site"] == "B"
DIED = STAYS.assign(died=(STAYS["stay"] > 11).astype(int)).drop(columns="stay")
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 300, len(STAYS)), "D")


@pytest.mark.parametrize(
    "frame",
    [
        visits().rename(columns={"patient": "id"}),
        visits(patients=24).rename(columns={"patient": "code"}),
        visits().drop(columns="patient"),
        visits().drop(columns=["patient", "age"]),
        visits(each=2).drop(columns="patient").sample(frac=1, random_state=0),
        visits().drop(columns="patient").assign(pulse=np.random.default_rng(0).normal(70, 9, 720).round()),
    ],
    ids=["perhaps named", "coded", "features", "one feature", "two rows", "a feature that varies"],
)
def test_a_pattern_of_repeats_is_refused_until_patient_is_given(frame):
    with pytest.raises(sim.InputError, match=r"several rows for one patient.*patient=none"):
        cohort(frame, "sbp")
    with pytest.raises(sim.InputError, match="several rows for one patient"):
        sim.estimate(frame, "site", "sbp")
    assert sim.estimate(frame, "site", "sbp", patient="none").patients is None


def dealt(frame, outcome):
    return make_cohort(frame, make_layout(None, outcome), {"count": 2, "concentration": 100}, 0, None)


@pytest.mark.parametrize("rows", [slice(None), np.random.default_rng(0).permutation(720)], ids=["sorted", "shuffled"])
def test_the_pattern_is_seen_without_sites(rows):
    with pytest.raises(sim.InputError, match="several rows for one patient"):
        dealt(visits().drop(columns=["site", "patient"]).iloc[rows], "sbp")


@pytest.mark.parametrize("name", ["iris", "wine", "diabetes", "breast_cancer"])
def test_scikit_learns_data_has_no_repeats_and_no_copy(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    with_sites = frame.assign(site=np.random.default_rng(0).integers(0, 3, len(frame)))
    for found in (dealt(frame, "target"), cohort(with_sites, "target")):
        assert found.features == list(frame.columns[:-1])


@pytest.mark.parametrize("name", ["patient", "Patient ID", "subjectId", "MRN"])
def test_a_column_that_plainly_names_patients_is_used(name):
    frame = visits().rename(columns={"patient": name})
    assert cohort(frame, "sbp").content == cohort(frame, "sbp", patient=name).content
    assert sim.estimate(frame, "site", "sbp").r == sim.estimate(frame, "site", "sbp", patient=name).r
    assert cohort(frame, "sbp", patient="none").patients is None
    assert cohort(frame.drop_duplicates(name), "sbp").patients is None


def test_advise_counts_a_patient_once():
    frame = visits()
    means = frame.groupby(["site", "patient"], as_index=False, sort=False).mean()
    for keys in ({}, {"adjust": ["age"]}):
        found = sim.estimate(frame, "site", "sbp", patient="patient", **keys)
        expected = sim.estimate(means, "site", "sbp", **keys)
        assert (found.mu_e, found.sigma2) == pytest.approx((expected.mu_e, expected.sigma2))
        assert (found.rows_used, found.patients) == (720, 120)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("record_id", 10_000 + STAYS.index, "an identifier"),
        ("k", np.random.default_rng(0).permutation(len(STAYS)), "an identifier"),
        ("line", STAYS.groupby("site").cumcount(), "an identifier"),
        ("ref", [f"{k:05X}" for k in 7919 * STAYS.index], "an identifier"),
        ("MRN", np.random.default_rng(0).integers(10**7, 10**8, len(STAYS)), "an identifier"),
        ("admitted", DAYS, "a date"),
        ("admitted", (DAYS - pd.Timestamp("1899-12-30")).days, "a date"),
        ("admitted", DAYS.strftime("%Y-%m-%d"), "a date"),
        ("admitted", DAYS.strftime("%d/%m/%Y %H:%M"), "a date"),
        ("admitted", DAYS.strftime("%d-%b-%y"), "a date"),
        ("admitted", DAYS.strftime("%Y%m%d").astype(int), "a date"),
    ],
)
def test_identifiers_and_dates_are_left_out_and_named(name, values, kind):
    found = cohort(STAYS.assign(**{name: values}))
    assert found.features == ["age", "lab"]
    assert found.cautions.warnings == [
        f"'{name}' looks like {kind}, so it was left out. To use it, list it in features=[…]."
    ]
    assert not found.cautions.misleading


def test_an_identifier_that_is_asked_for_is_used_and_named():
    found = cohort(STAYS.assign(record_id=STAYS.index), features=["age", "record_id"])
    assert found.features == ["age", "record_id"]
    assert "'record_id' looks like an identifier" in found.cautions.misleading[0]


@pytest.mark.parametrize(
    ("frame", "outcome"),
    [
        (DIED.assign(copy=np.where(DIED["died"], "morgue", "home")), "died"),
        (DIED.assign(copy=DIED["lab"].where(DIED["died"] == 1)), "died"),
        (STAYS.assign(copy=24 * STAYS["stay"]), "stay"),
    ],
    ids=["words", "gaps", "hours"],
)
def test_a_copy_of_the_outcome_is_used_only_if_it_is_listed(frame, outcome):
    found = cohort(frame, outcome)
    assert found.content == cohort(frame.drop(columns="copy"), outcome).content
    assert "'copy' looks like a copy of the outcome, so it was left out" in found.cautions.warnings[0]
    assert "'copy' looks like a copy" in cohort(frame, outcome, features=["age", "copy"]).cautions.misleading[0]


def test_a_yes_or_no_among_grades_is_named():
    frame = STAYS.assign(stay=(STAYS.index % 5).where(~IS_B, STAYS.index % 2))
    assert "'stay' has just two values at 'B'" in cohort(frame).cautions.misleading[0]


@pytest.mark.parametrize("seed", range(10))
def test_clean_records_get_none_of_these_warnings(seed):
    frame = stays(seed, 40 * 2 ** (seed % 5 + 1))
    rng = np.random.default_rng(seed)
    frame = frame.assign(
        born=2024 - frame["age"],
        beds=frame["site"].map({"A": 100, "B": 900, "C": 250, "D": 40}),
        sex=rng.choice(["F", "M"], len(frame)),
        cost=rng.lognormal(8, 1, len(frame)).round(),
        visits=rng.poisson(1, len(frame)),
    )
    found = cohort(frame)
    assert not found.cautions.misleading
    assert len(found.features) == 7


def test_the_examples_get_none_of_them():
    assert not cohort(example_patients(), "readmitted", "hospital").cautions.misleading
    assert not gather(example_records(), make_layout("hospital", "pressure", features=["age"])).cautions.misleading


@public
@pytest.mark.parametrize(
    ("file", "site", "outcome"),
    [
        ("medpar.csv", "provnum", "los"),
        ("medpar.csv", "provnum", "died"),
        ("cancer.csv", "inst", "age"),
        ("cancer.csv", "inst", "wt.loss"),
        ("cancer.csv", "inst", "time"),
        ("Dyestuff.csv", "Batch", "Yield"),
    ],
)
def test_public_files_get_none_of_them(file, site, outcome):
    path = SHARED / "data" / file
    assert not gather(path, make_layout(site, outcome)).cautions.misleading
    if file != "Dyestuff.csv":
        assert not cohort(path, outcome, site).cautions.misleading


@public
def test_hungary_codes_the_heart_outcome_otherwise():
    def of_outcome(**keys):
        found = cohort(SHARED / "data" / "heart", "num", None, columns=HEART.split(), **keys)
        return [warning for warning in found.cautions.misleading if warning.startswith("'num'")]

    assert "just two values at 'processed.hungarian'," in of_outcome()[0]
    assert not of_outcome(positive=[1, 2, 3, 4])


def write_sites(frames):
    for name, frame in frames.items():
        frame.drop(columns="site").to_csv(f"{name}.csv", index=False)
    return [f"{name}.csv" for name in frames]


@pytest.mark.parametrize("lacking", "AB")
@pytest.mark.parametrize("features", [None, ["age", "lab"]])
def test_a_column_that_a_file_lacks_is_blank_there(run, lacking, features):
    sites = dict(list(DIED.groupby("site")))
    blank = cohort(write_sites(sites | {lacking: sites[lacking].assign(lab=None)}), "died", None, features=features)
    files = write_sites(sites | {lacking: sites[lacking].drop(columns="lab")})
    found = cohort(files, "died", None, features=features)
    assert found.content == blank.content
    assert f"there is no column 'lab' in '{lacking}.csv'" in found.cautions.warnings[0]
    with pytest.raises(sim.InputError, match="no column 'labs'"):
        cohort(files, "died", None, features=["labs"])


@pytest.mark.parametrize(("no", "yes"), [("No", "Yes"), ("FALSE", "TRUE"), ("lebt", "tot")])
def test_another_spelling_of_the_event_is_never_a_non_event(no, yes):
    frame = DIED.assign(died=DIED["died"].astype(object).mask(IS_B, np.where(DIED["died"], yes, no)))
    for positive in (yes, 1):
        for read in (sim.estimate, lambda data, site, outcome, **keys: cohort(data, outcome, site, **keys)):
            with pytest.raises(sim.InputError, match=f"'1'.*'{yes}'|'{yes}'.*'1'"):
                read(frame, "site", "died", positive=positive)
    found = sim.run(study="advise", data=frame, site="site", outcome="died", positive=[yes, 1], replicates=2)
    assert list(found.table["mean"]) == pytest.approx(list(DIED.groupby("site")["died"].mean()))
    assert not found.text.startswith("Warning")


def test_two_codings_are_not_taken_for_four_classes():
    frame = DIED.assign(died=np.array(["N", "Y", "No", "Yes"])[DIED["died"] + 2 * IS_B])
    with pytest.raises(sim.InputError, match=r"positive=\[Y,Yes\]"):
        cohort(frame, "died")


@pytest.mark.parametrize(("no", "yes"), [(1, 2), (2, 1), ("survived", "deceased"), ("alive", "dead"), ("?!", "yes")])
def test_an_event_that_could_be_doubted_must_be_named(no, yes):
    frame = DIED.assign(died=np.where(DIED["died"], yes, no))
    with pytest.raises(sim.InputError, match=f"positive={yes}"):
        cohort(frame, "died")
    with pytest.raises(sim.InputError, match=f"positive={yes}"):
        sim.estimate(frame, "site", "died")
    assert list(cohort(frame, "died", positive=yes).y) == list(DIED["died"])


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (False, True), ("No", "YES"), ("N", "Y"), ("false", "true")])
def test_a_plain_yes_is_the_event(no, yes):
    frame = DIED.assign(died=np.where(DIED["died"], yes, no))
    assert list(cohort(frame, "died").y) == list(gather(frame, make_layout("site", "died")).y) == list(DIED["died"])


def test_a_saved_index_is_read_only_if_it_is_asked_for(tmp_path):
    frame = DIED.sort_values("died").reset_index(drop=True).sample(frac=0.7, random_state=0)
    for saved in (frame, frame.rename_axis("order"), frame.set_index("site")):
        saved.to_parquet(tmp_path / "a.parquet")
        assert cohort(tmp_path / "a.parquet", "died").content == cohort(frame, "died").content


def test_a_summary_with_two_rows_for_a_site_names_what_tells_them_apart(run):
    Path("s.csv").write_text("name,id,measure,n,k\nElm,1,HF,40,7\nElm,1,PN,30,4\nOak,2,HF,22,3\nOak,2,PN,50,9\n")
    assert "The column 'measure' tells them apart" in run("study=advise data=s.csv site=id summary={n:n,events:k}").err


@pytest.mark.parametrize("text", ["coalition,player,auc\nA,A,0.7\n", "coalition,player,error\nA,A,high\n"])
def test_a_hint_names_no_key_that_the_game_refuses(run, text):
    Path("t.csv").write_text(text)
    result = run("study=game table=t.csv")
    assert result.status == 2
    assert "=" not in result.err
