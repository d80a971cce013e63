"""The keys of study=validate, and how its columns are shown."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import COST, METHOD, Key, ModelConfig
from sim.support.checks import Code

if TYPE_CHECKING:
    from sim.learning.methods.catalogue import MethodSpec
    from sim.model.partition import Grouping

# The game whose optimum `partition=optimal` means.
IF_OPTIMAL = ("method", "cost")


@dataclass(frozen=True)
class ValidateConfig(ModelConfig):
    methods: Annotated[
        object,
        Key(
            "also coarse_estimated, fine_estimated, pooled, fedavg",
            ["local", "uniform", "coarse", "fine"],
            is_list=True,
        ),
    ]
    baseline: Annotated[object, Key("a method to compare the others with, on the same draws", whole_run=True)]
    quantiles: Annotated[object, Key("of the loss, such as [0.5,0.95]", whole_run=True, is_list=True)]
    aggregate: Annotated[
        object,
        Key(
            "weighted, unweighted or a trait, or a list: a row for each, in place of players",
            whole_run=True,
            is_list=True,
        ),
    ]
    measures: Annotated[
        object, Key("squared_bias, variance, or your own as file.py:name", whole_run=True, is_list=True)
    ]
    delta: Annotated[
        object, Key("the chances at which a tail bound is judged; 0.05 by default", whole_run=True, is_list=True)
    ]
    partition: Annotated[
        "Grouping", Key("grand, local, [[0,1],[2]], or optimal for the game of method and cost", "grand")
    ]
    method: Annotated["MethodSpec", METHOD._replace(is_list=False)]
    cost: Annotated[Code, COST]
    w: Annotated[object, Key("your own coarse weight, or one for each player")]
    v: Annotated[object, Key("your own matrix of fine weights")]
    precision: Annotated[object, Key("run until se/measured is at most this")]
    tolerance: Annotated[float, Key("the largest se/theory that can give agree", 0.02, whole_run=True)]


VOCABULARY = Vocabulary(
    headers={"z": "standard errors off (z)", "harmed": "harmed in", "largest |z|": "largest miss, in standard errors"},
    shares={"harmed": 1, "comparisons.gain": 100},
    glossary={"cell": "One setting: a task, the players' sizes and a value of r."},
    # A cell that failed has no replicates.
    bad_news=(("verdict", "disagree"), ("replicates", 0)),
)
