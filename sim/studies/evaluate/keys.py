"""The keys of study=evaluate, and how its series are shown."""

from sim.report.vocabulary import SKY, Look, Vocabulary
from sim.studies.shared.keys import ALPHA, LEARNER, RECORDS, Key, Kind

KEYS = (
    *RECORDS,
    Key("min_size", "the fewest people at a site whose figures are written", 5, is_recent=True),
    Key(
        "clients",
        "in place of site: deal the rows out, with Dirichlet label skew",
        kind=Kind.NEST,
        parts=("count", "concentration"),
    ),
    LEARNER._replace(
        help="linear, ridge, lasso, huber, tree, forest, boosting, neighbours, or any estimator's import path"
    ),
    Key(
        "methods",
        "some of these, or any function of the sites' predictions, as file.py:name",
        ["local", "uniform", "coarse", "pooled"],
    ),
    Key("metric", "squared_error, brier, log_loss, error_rate, a scorer's name such as roc_auc, or your own loss"),
    Key("splits", "random splits into training and test rows", 50),
    Key("test_share", "of each site's rows", 0.2),
    ALPHA._replace(default=0.05),
)

VOCABULARY = Vocabulary(
    headers={"on the measured means": "as measured", "beyond chance": "how sure"},
    looks={"constant": Look(SKY)},
    deciding=("what to do",),
    shares={"gain": 1},
)
