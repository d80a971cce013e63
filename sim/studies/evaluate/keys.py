"""The keys of study=evaluate, and how its series are shown."""

from dataclasses import dataclass
from typing import Annotated

from sim.report.vocabulary import SKY, Look, Vocabulary
from sim.studies.shared.keys import ALPHA, LEARNER, Key, Keys, Kind, RecordsConfig


@dataclass(frozen=True)
class EvaluateConfig(RecordsConfig):
    example_outcome = "readmitted"

    clients: Annotated[
        Keys,
        Key(
            "in place of site: deal the rows out, with Dirichlet label skew",
            kind=Kind.NEST,
            parts=("count", "concentration"),
        ),
    ]
    learner: Annotated[
        Keys,
        LEARNER._replace(
            help="linear, ridge, lasso, huber, tree, forest, boosting, neighbours, or any estimator's import path"
        ),
    ]
    methods: Annotated[
        object,
        Key(
            "some of these, or any function of the sites' predictions, as file.py:name",
            ["local", "uniform", "coarse", "pooled"],
        ),
    ]
    metric: Annotated[
        object, Key("squared_error, brier, log_loss, error_rate, a scorer's name such as roc_auc, or your own loss")
    ]
    splits: Annotated[object, Key("random splits into training and test rows", 50)]
    test_share: Annotated[object, Key("of each site's rows", 0.2)]
    alpha: Annotated[float, ALPHA._replace(default=0.05)]


VOCABULARY = Vocabulary(
    headers={"on the measured means": "as measured", "beyond chance": "how sure"},
    looks={"constant": Look(SKY)},
    deciding=("what to do",),
    shares={"gain": 1},
)
