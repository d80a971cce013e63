"""How a key is declared, and the keys that several studies share.

A study's config is a frozen dataclass, each of whose fields is a key. What may be given, the defaults and the help all
follow from it. A field has the type that its `check` returns, or else that of the library function which receives the
value and checks it, so that the command and Python refuse alike.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, get_args

from sim.model.scale import ratio_or_default
from sim.support.checks import Numbers, check_seed, flag, proportion

if TYPE_CHECKING:
    from sim.learning.methods.catalogue import MethodSpec

# Keys with the values that a user gave, which may be of any type until they are checked.
Keys = dict[str, Any]


class Kind(Enum):
    VALUE = auto()
    # A `name` and its settings: `task=regression` is short for `task.name=regression`.
    GROUP = auto()
    # Settings alone, such as `figure.width`.
    NEST = auto()
    # These are never read as numbers or sweeps: a column may be called 007, and a path may hold a comma.
    TEXT = auto()
    TEXTS = auto()


class Key(NamedTuple):
    help: str
    default: object = None
    kind: Kind = Kind.VALUE
    # All the keys of a group or a nest, where no others are allowed.
    parts: tuple[str, ...] | None = None
    # It returns the value as the study gets it, and is quick enough to call before any library is loaded.
    check: Callable[[str, object], object] | None = None
    # It cannot be swept.
    whole_run: bool = False
    # It chooses the subject, so a run that is given it does not repeat what its folder holds.
    chooses: bool = False
    is_path: bool = False
    # The study takes its list whole. A `range(…)` is that list even in a multirun.
    is_list: bool = False

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.TEXT, Kind.TEXTS)

    @property
    def may_be_swept(self) -> bool:
        """By a list. `learning/sweeps.py` says which lists sweep. A method's settings are swept within a cell."""
        return not (self.is_list or self.whole_run or self.is_text)

    @property
    def has_parts(self) -> bool:
        return self.kind in (Kind.GROUP, Kind.NEST)


EXAMPLE = "example"
HYDRAS_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
# The groups of which a list may be given, and the key of that list.
AXES = {"task": "tasks", "profile": "profiles"}
GROUP_OF_AXIS = {axis: group for group, axis in AXES.items()}

RATIO = Key("noise over bias, mu_e/sigma2; 10 by default", chooses=True)
SIZES = Key("each hospital's records, or a list of such lists", chooses=True)
TASK = Key(
    "mean, regression or logistic; with task.dim, task.covariance, task.variances", "mean", Kind.GROUP, chooses=True
)
LEARNER = Key(
    "ridge, lasso, huber or any linear estimator; with learner.alpha and so on", "default", Kind.GROUP, chooses=True
)
FEDAVG_SETTINGS = Key(
    "rounds, local_steps, learning_rate, start, proximal, participation. Any method's settings go so",
    kind=Kind.NEST,
    is_list=True,
)
REPLICATES = Key("a count such as 1e6; 100,000 by default, or 5,000 with a learner")
ALPHA = Key("the chance of any false verdict or comparison", 0.001, check=proportion, whole_run=True)
METHOD = Key("uniform, coarse, fine, local, or any other", "uniform", is_list=True)
ERRORS = Key("exact or measured", "exact")
STABILITY = Key("rational, nash, individual, core or strict_core", "individual")
COST = Key("weighted, unweighted or worst_off", "weighted")
LOSS = Key(
    "your own function of a coalition, as file.py:name, with its settings as loss.c", kind=Kind.GROUP, chooses=True
)
PLAYERS = Key("from 2 to 12; with kinds, up to 200", 5, chooses=True)
GAMES = Key("how many games must meet each claim's premise", 10_000)


def text(help: str) -> Key:
    return Key(help, kind=Kind.TEXT)


def texts(help: str) -> Key:
    return Key(help, kind=Kind.TEXTS)


def _path(help: str) -> Key:
    return Key(help, kind=Kind.TEXT, is_path=True)


def _switch(help: str, default: bool) -> Key:
    return Key(help, default, check=flag, whole_run=True)


@dataclass(frozen=True)
class RunConfig:
    """The keys of every run. A group is a mapping with a `name`, or is empty.

    If it is `sweepable`, the lists are swept first, and there is a config for each combination.
    """

    sweepable: ClassVar[bool] = False

    # The settings that were given as `method.setting`, by the method's name.
    by_method: dict[str, Keys]
    study: Annotated[
        str, Key("validate, game, strategy, claims, search, advise or evaluate", "validate", whole_run=True)
    ]
    experiment: Annotated[str | None, text("a recipe: a shipped name, or a YAML file")]
    config_dir: Annotated[str | None, _path("a folder of your own recipes and group files")]
    out: Annotated[str | None, _path("the run's folder; naming it again resumes or tops up")]
    redraw: Annotated[str | None, _path("a finished run's folder, to be drawn again")]
    dry_run: Annotated[bool, _switch("say what would be done, and write nothing", False)]
    replay: Annotated[bool, _switch("exit with 4 if the one cell fails, as the sweep that it came from did", False)]
    seed: Annotated[int, Key("the seed of all draws", 0, check=lambda _, seed: check_seed(seed))]
    jobs: Annotated[int | None, Key("workers; all cores by default", whole_run=True)]
    backend: Annotated[
        Keys, Key("auto, threads, processes, dask or slurm", "auto", Kind.GROUP, ("address",), whole_run=True)
    ]
    report: Annotated[bool, _switch("false leaves out the figures and the page", True)]
    figure: Annotated[
        Keys,
        Key(
            "inches, points, true or false, some of png, pdf, svg, tex; and the columns of your own figure",
            kind=Kind.NEST,
            parts=("width", "font_size", "title", "formats", "x", "y", "hue", "col", "value", "average", "slope"),
            whole_run=True,
        ),
    ]

    @classmethod
    def implied(cls, keys: Keys) -> Keys:
        """The defaults that depend on other keys."""
        return {}


@dataclass(frozen=True)
class ScaleConfig(RunConfig):
    r: Annotated[Numbers | None, RATIO]
    sigma2: Annotated[Numbers | None, Key("the variance between hospitals", chooses=True)]
    mu_e: Annotated[
        Numbers | None, Key("the mean noise variance. Give at most two of r, sigma2 and mu_e", chooses=True)
    ]
    sizes: Annotated[object, SIZES]

    @classmethod
    def implied(cls, keys: Keys) -> Keys:
        return {"r": ratio_or_default(keys["r"], keys["mu_e"])}


@dataclass(frozen=True)
class ModelConfig(ScaleConfig):
    """Hospitals, how their records are drawn, and how they federate."""

    sweepable = True

    profile: Annotated[
        Keys,
        Key(
            "in place of sizes: equal, linear, geometric, small_and_large, one_giant, lognormal",
            "geometric",
            Kind.GROUP,
            chooses=True,
        ),
    ]
    profiles: Annotated[object, Key("a list of profiles", chooses=True, is_list=True)]
    task: Annotated[Keys, TASK]
    tasks: Annotated[object, Key("a list of tasks", chooses=True, is_list=True)]
    method: Annotated["MethodSpec", METHOD]
    sampler: Annotated[str, Key("records, or exact for a cost that does not grow with n", "records")]
    noise_variance: Annotated[
        Keys, Key("constant, or drawn for each player: uniform, exponential or SciPy's", "constant", Kind.GROUP)
    ]
    noise_spread: Annotated[
        Numbers | None, Key("unequal noise: the last player's variance over the first's, or a factor for each")
    ]
    feature_spread: Annotated[Numbers | None, Key("the same for the features' covariance")]
    feature_shift: Annotated[Numbers | None, Key("the features' means, from -s to s over the players, or one for each")]
    clusters: Annotated[object, Key("a number of clusters, or a label for each player")]
    correlation: Annotated[object, Key("of the true parameters within a cluster")]
    traits: Annotated[
        Keys, Key("named numbers for your own code, as traits.epsilon=[1,2,4] or one for all", kind=Kind.NEST)
    ]
    privacy: Annotated[
        Numbers | None, Key("the variance of the noise on what a player sends: one for all, or one for each")
    ]
    offsets: Annotated[Numbers | None, Key("the mean of each player's true coefficients")]
    population: Annotated[
        Keys, Key("your own function that draws every player's parameters, as file.py:name", kind=Kind.GROUP)
    ]
    prior: Annotated[
        Keys,
        Key(
            "normal, uniform, laplace, exponential, student_t, or such as scipy.stats.beta with prior.a",
            "normal",
            Kind.GROUP,
        ),
    ]
    noise: Annotated[Keys, Key("the same choices", "normal", Kind.GROUP)]
    learner: Annotated[Keys, LEARNER]
    fedavg: Annotated[Keys, FEDAVG_SETTINGS]
    pilot: Annotated[object, Key("replicates on which weights are tuned, where no formula gives them", 2000)]
    replicates: Annotated[object, REPLICATES]
    alpha: Annotated[float, ALPHA]


@dataclass(frozen=True)
class FileConfig(RunConfig):
    """How a user's file is read."""

    decimal: Annotated[str | None, text("a file's decimal mark, where it leaves that open")]
    sheet: Annotated[str | None, text("a workbook's sheet")]
    encoding: Annotated[str | None, text("a text file's encoding, such as cp1250")]


@dataclass(frozen=True)
class RecordsConfig(FileConfig):
    """Where real records are, and which column is which."""

    example_outcome: ClassVar[str]

    data: Annotated[
        object, Key("a file, a list of files, a folder, or example", kind=Kind.TEXTS, chooses=True, is_path=True)
    ]
    site: Annotated[str | None, text("the column that names each row's site; without it, each file is a site")]
    outcome: Annotated[str | None, text("the column to learn")]
    features: Annotated[list[str] | None, texts("the columns to learn it from")]
    categories: Annotated[list[str] | None, texts("columns whose numbers are codes of categories")]
    positive: Annotated[list[str] | None, texts("the outcome's value, or a list of values, that counts as the event")]
    patient: Annotated[str | None, text("the column that says which rows are one person's")]
    missing: Annotated[list[str] | None, texts("more values that mean missing; age:-99 is for one column")]
    columns: Annotated[list[str] | None, texts("the names of the columns, for a file with no header")]
    min_size: Annotated[object, Key("the fewest people at a site whose figures are written", 5)]

    @classmethod
    def implied(cls, keys: Keys) -> Keys:
        """The example's usual columns."""
        if not is_example(keys["data"]):
            return {}
        site = None if keys.get("clients") else "hospital"
        return {"site": keys["site"] or site, "outcome": keys["outcome"] or cls.example_outcome}


def is_example(data: object) -> bool:
    return isinstance(data, list) and data == [EXAMPLE]


def keys_of(config: type[RunConfig]) -> dict[str, Key]:
    marks = {field.name: get_args(field.type)[-1] for field in dataclasses.fields(config)}
    return {name: mark for name, mark in marks.items() if isinstance(mark, Key)}


def root(key: str) -> str:
    """The part of a dotted key before its first dot."""
    return key.partition(".")[0]


EVERY_RUN = tuple(keys_of(RunConfig))
SCALE = ("r", "sigma2", "mu_e")
GRID = (*SCALE, "sizes", "profile", "profiles", "task", "tasks")
OF_PLAYERS = ("traits", "privacy", "offsets")
# The keys that only a simulation needs, and those of its players.
SIMULATION = tuple(name for name in keys_of(ModelConfig) if name not in (*EVERY_RUN, *GRID, "method"))
