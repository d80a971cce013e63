"""How a key is declared, and the keys that several studies share. A study lists its own in its folder's `keys.py`.

What may be given, each study's defaults and help, and the first checks follow from these declarations. The library
function that receives a value checks it in full, so that the command and Python refuse alike.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from sim.model.scale import check_ratio
from sim.support.checks import flag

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
    name: str
    help: str
    default: object = None
    kind: Kind = Kind.VALUE
    # All the keys of a group or a nest, where no others are allowed.
    parts: tuple[str, ...] | None = None
    # A check that is quick enough to make before any library is loaded.
    check: Callable[[str, object], object] | None = None
    # It cannot be swept.
    whole_run: bool = False
    # It chooses the subject, so a run that is given it does not repeat what its folder holds.
    chooses: bool = False
    is_path: bool = False
    # It holds the settings of the built-in method of its name.
    is_method: bool = False
    # It came after release 0.2, when a user's method or group could bear its name. That keeps its meaning.
    is_recent: bool = False
    # Its value is a list, so a `range(…)` is that list even in a multirun.
    is_list: bool = False

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.TEXT, Kind.TEXTS)

    @property
    def has_parts(self) -> bool:
        return self.kind in (Kind.GROUP, Kind.NEST)


EXAMPLE = "example"
HYDRAS_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
# The groups of which a list may be given, and the key of that list.
AXES = {"task": "tasks", "profile": "profiles"}

EVERY_RUN = (
    Key("study", "validate, game, strategy, claims, search, advise or evaluate", "validate", whole_run=True),
    Key("experiment", "a recipe: a shipped name, or a YAML file", kind=Kind.TEXT),
    Key("config_dir", "a folder of your own recipes and group files", kind=Kind.TEXT, is_path=True),
    Key("out", "the run's folder; naming it again resumes or tops up", kind=Kind.TEXT, is_path=True),
    Key("redraw", "a finished run's folder, to be drawn again", kind=Kind.TEXT, is_path=True),
    Key("dry_run", "say what would be done, and write nothing", False, check=flag, whole_run=True),
    Key(
        "replay",
        "exit with 4 if the one cell fails, as the sweep that it came from did",
        False,
        check=flag,
        whole_run=True,
    ),
    Key("seed", "the seed of all draws", 0),
    Key("jobs", "workers; all cores by default", whole_run=True),
    Key("backend", "auto, threads, processes, dask or slurm", "auto", Kind.GROUP, parts=("address",), whole_run=True),
    Key("report", "false leaves out the figures and the page", True, check=flag, whole_run=True),
    Key(
        "figure",
        "inches, points, true or false, and some of png, pdf, svg",
        kind=Kind.NEST,
        parts=("width", "font_size", "title", "formats"),
        whole_run=True,
    ),
)

# The model.
R = Key("r", "noise over bias, mu_e/sigma2; 10 by default. A list is a grid axis", check=check_ratio, chooses=True)
SCALE = (
    R,
    Key("sigma2", "the variance between hospitals", chooses=True),
    Key("mu_e", "the mean noise variance. Give at most two of r, sigma2 and mu_e", chooses=True),
)
SIZES = Key("sizes", "each hospital's records, or a list of such lists", chooses=True)
TASK = Key(
    "task",
    "mean, regression or logistic; with task.dim, task.covariance, task.variances",
    "mean",
    Kind.GROUP,
    chooses=True,
)
PROFILES = (
    Key(
        "profile",
        "in place of sizes: equal, linear, geometric, small_and_large, one_giant, lognormal",
        "geometric",
        Kind.GROUP,
        chooses=True,
    ),
    Key("profiles", "a list of profiles", chooses=True),
)
GRID = (
    *SCALE,
    SIZES,
    *PROFILES,
    TASK,
    Key("tasks", "a list of tasks", chooses=True),
)

# A simulation. Those in `CELL` go to `make_cell` as they are.
NOISE_SPREAD = Key("noise_spread", "unequal noise: the last player's variance over the first's, or a factor for each")
CELL = (
    Key("sampler", "records, or exact for a cost that does not grow with n", "records"),
    Key("noise_variance", "constant, or drawn for each player: uniform, exponential", "constant"),
    NOISE_SPREAD,
    Key("feature_spread", "the same for the features' covariance"),
    Key("feature_shift", "the features' means, from -s to s over the players, or one for each"),
    Key("clusters", "a number of clusters, or a label for each player"),
    Key("correlation", "of the true parameters within a cluster"),
)
TRAITS = Key(
    "traits",
    "named numbers for your own code, as traits.epsilon=[1,2,4] or one for all",
    kind=Kind.NEST,
    is_recent=True,
)
OF_PLAYERS = (
    TRAITS,
    Key("privacy", "the variance of the noise on what a player sends: one for all, or one for each", is_recent=True),
    Key("offsets", "the mean of each player's true coefficients", is_recent=True),
)
LEARNER = Key(
    "learner",
    "ridge, lasso, huber or any linear estimator; with learner.alpha and so on",
    "default",
    Kind.GROUP,
    chooses=True,
)
FEDAVG = Key(
    "fedavg",
    "rounds, local_steps, learning_rate, start, proximal. Any method's settings go so",
    kind=Kind.NEST,
    is_method=True,
)
REPLICATES = Key("replicates", "a count such as 1e6; 100,000 by default, or 5,000 with a learner")
ALPHA = Key("alpha", "the chance of any false verdict or comparison", 0.001, whole_run=True)
SIMULATION = (
    *CELL,
    *OF_PLAYERS,
    Key("prior", "normal, uniform, laplace, exponential or student_t", "normal", Kind.GROUP, parts=("df",)),
    Key("noise", "the same choices", "normal", Kind.GROUP, parts=("df",)),
    LEARNER,
    FEDAVG,
    Key("pilot", "replicates that measure local errors, where no formula gives them", 2000),
    REPLICATES,
    ALPHA,
)

# Games.
METHOD = Key("method", "uniform, coarse, fine, local, or any other", "uniform")
ERRORS = Key("errors", "exact or measured", "exact")
STABILITY = Key("stability", "rational, nash, individual, core or strict_core", "individual")
COST = Key("cost", "weighted, unweighted or worst_off", "weighted")
LOSS = Key(
    "loss",
    "your own function of a coalition, as file.py:name, with its settings as loss.c",
    kind=Kind.GROUP,
    is_recent=True,
)
BUDGET = Key("budget", "the steps after which a search gives up")
PLAYERS = Key("players", "from 2 to 12; with kinds, up to 200", 5, chooses=True)
GAMES = Key("games", "how many games must meet each claim's premise", 10_000)

# Users' files.
FILE_FORMAT = (
    Key("decimal", "a file's decimal mark, where it leaves that open", kind=Kind.TEXT),
    Key("sheet", "a workbook's sheet", kind=Kind.TEXT),
    Key("encoding", "a text file's encoding, such as cp1250", kind=Kind.TEXT),
)
RECORDS = (
    Key("data", "a file, a list of files, a folder, or example", kind=Kind.TEXTS, chooses=True, is_path=True),
    Key("site", "the column that names each row's site; without it, each file is a site", kind=Kind.TEXT),
    Key("outcome", "the column to learn", kind=Kind.TEXT),
    Key("features", "the columns to learn it from", kind=Kind.TEXTS),
    Key("categories", "columns whose numbers are codes of categories", kind=Kind.TEXTS),
    Key("positive", "the outcome's value, or a list of values, that counts as the event", kind=Kind.TEXTS),
    Key("patient", "the column that says which rows are one person's", kind=Kind.TEXT, is_recent=True),
    Key("missing", "more values that mean missing; age:-99 is for one column", kind=Kind.TEXTS),
    Key("columns", "the names of the columns, for a file with no header", kind=Kind.TEXTS),
    *FILE_FORMAT,
)


def names(*keys: Key) -> tuple[str, ...]:
    return tuple(dict.fromkeys(key.name for key in keys))


def root(key: str) -> str:
    """The part of a dotted key before its first dot."""
    return key.partition(".")[0]
