"""The keys of study=game, and how its columns and series are shown."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from sim.report.vocabulary import BLUE, PALE, Look, Vocabulary
from sim.studies.shared.keys import (
    COST,
    ERRORS,
    GRID,
    LOSS,
    OF_PLAYERS,
    SIMULATION,
    STABILITY,
    FileConfig,
    Key,
    Keys,
    Kind,
    ModelConfig,
)
from sim.support.checks import Code

if TYPE_CHECKING:
    from sim.model.partition import Grouping


@dataclass(frozen=True)
class GameConfig(FileConfig, ModelConfig):
    loss: Annotated[Keys, LOSS]
    errors: Annotated[str, ERRORS]
    table: Annotated[
        str | None,
        Key(
            "a file of errors, with the columns coalition, player and error", kind=Kind.TEXT, chooses=True, is_path=True
        ),
    ]
    stability: Annotated[str, STABILITY]
    cost: Annotated[Code, COST]
    fee: Annotated[object, Key("added to what a player minimises, for each partner")]
    max_size: Annotated[object, Key("the most members of a coalition")]
    preference: Annotated[
        Keys, Key("altruism (with preference.w, .friends, .over), or your own function", kind=Kind.GROUP)
    ]
    questions: Annotated[
        object,
        Key("some of these, and payments", ["optimum", "prices", "partition", "dynamics", "fairness"], is_list=True),
    ]
    partition: Annotated["Grouping", Key("the one to examine: grand, local, optimal or [[0,1],[2]]", "grand")]
    start: Annotated["Grouping", Key("where the dynamics begin", "local")]
    fairness: Annotated[Code | None, Key("your own measure")]
    budget: Annotated[int | None, Key("the steps after which a search gives up")]


# Which keys apply depends on where the errors come from.
_RULES = ("stability", "cost", "fee", "max_size", "preference", "questions", "partition", "start", "fairness")
ON_A_TABLE = ("table", *_RULES, "budget", "alpha", "decimal", "sheet", "encoding")
ON_A_MODEL = (*GRID, "method", *_RULES, "errors")
ON_A_LOSS = ("loss", "sizes", "profile", "profiles", "traits", *_RULES, "budget")
IF_EXACT = ("budget", "noise_spread", *OF_PLAYERS)
IF_MEASURED = SIMULATION


VOCABULARY = Vocabulary(
    headers={
        "grand_status": "all together is",
        "local_status": "all alone is",
        "grand_deviation": "one who would leave all together",
        "optimal_deviation": "one who would leave the optimum",
        "least_core": "least-core share",
        "receives": "receives (pays if negative)",
    },
    looks={"stable": Look(BLUE), "unstable": Look(PALE)},
    identifying=("fee", "max_size", "sizes"),
    deciding=("grand_status", "stability"),
    bad_if_filled=("error",),
)
