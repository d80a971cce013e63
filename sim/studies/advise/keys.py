"""The keys of study=advise, and how its columns are shown."""

from dataclasses import dataclass
from typing import Annotated

from sim.report.vocabulary import Vocabulary
from sim.studies.shared.keys import Key, RecordsConfig, texts


@dataclass(frozen=True)
class AdviseConfig(RecordsConfig):
    example_outcome = "pressure"

    summary: Annotated[
        list[str] | dict[str, str] | None,
        texts("in place of outcome: [n,mean,sd], {n:,events:}, {events:,exposure:}, {estimate:,se:}, and more"),
    ]
    adjust: Annotated[list[str] | None, texts("columns of case mix, whose slopes all sites share")]
    train: Annotated[object, Key("the back-test's rows for training")]
    replicates: Annotated[object, Key("the back-test's splits", 500)]


VOCABULARY = Vocabulary(
    headers={
        "coarse_w": "coarse: weight on its own",
        "fine_own_share": "fine: share of its own",
        "fine_pool_weight": "fine: weight in the pool",
        "own_weight": "its weight",
        "mean": "its own mean",
        "chance_closer": "chance that it is closer",
        # Stored folders have these two.
        "estimation_cost": "error added by estimating r",
        "fine_gain": "expected gain",
    },
    deciding=("what to do", "advice"),
    shares=dict.fromkeys(
        [
            "own_weight", "expected gain", "chance_closer", "uniform_weight", "coarse_w", "fine_own_share",
            "fine_pool_weight",
            # Stored folders have these.
            "estimation_cost", "fine_gain", "gain if r is at its low end",
            "gain if r is at its high end", "gain if sites differ most", "gain if sites differ least",
        ],
        1,
    ),
)  # fmt: skip
