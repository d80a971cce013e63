"""Every key, declared once. What may be given, each study's defaults and help, and the first checks follow from this.

The library function that receives a value checks it in full, so that the command and Python refuse alike.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from sim.model.scale import check_ratio
from sim.support.checks import flag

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
    """`parts` closes the list of a group's or nest's own keys. A key that `chooses` the subject starts a new design."""

    name: str
    help: str
    default: Any = None
    kind: Kind = Kind.VALUE
    parts: tuple[str, ...] | None = None
    check: Callable[[str, Any], Any] | None = None
    whole_run: bool = False
    chooses: bool = False
    is_path: bool = False

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.TEXT, Kind.TEXTS)


_GROUP, _NEST, _TEXT, _TEXTS = Kind.GROUP, Kind.NEST, Kind.TEXT, Kind.TEXTS
EXAMPLE = "example"
AXES = {"task": "tasks", "profile": "profiles"}

EVERY_RUN = (
    Key("study", "validate, game, claims, search, advise or evaluate", "validate", whole_run=True),
    Key("experiment", "a recipe: a shipped name, or a YAML file", kind=_TEXT),
    Key("config_dir", "a folder of your own recipes and group files", kind=_TEXT, is_path=True),
    Key("out", "the run's folder; naming it again resumes or tops up", kind=_TEXT, is_path=True),
    Key("redraw", "a finished run's folder, to be drawn again", kind=_TEXT, is_path=True),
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
    Key("backend", "auto, threads, processes or dask", "auto", _GROUP, ("address",), whole_run=True),
    Key("report", "false leaves out the figures and the page", True, check=flag, whole_run=True),
    Key(
        "figure",
        "inches, points, true or false, and some of png, pdf, svg",
        None,
        _NEST,
        ("width", "font_size", "title", "formats"),
        whole_run=True,
    ),
)
_R = Key("r", "noise over bias, mu_e/sigma2; 10 by default. A list is a grid axis", check=check_ratio, chooses=True)
_SIZES = Key("sizes", "each hospital's records, or a list of such lists", chooses=True)
_TASK = Key(
    "task", "mean, regression or logistic; with task.dim, task.covariance, task.variances", "mean", _GROUP, chooses=True
)
SCALE = (
    _R,
    Key("sigma2", "the variance between hospitals", chooses=True),
    Key("mu_e", "the mean noise variance. Give at most two of r, sigma2 and mu_e", chooses=True),
)
GRID = (
    *SCALE,
    _SIZES,
    Key(
        "profile",
        "in place of sizes: equal, linear, geometric, small_and_large, one_giant, lognormal",
        "geometric",
        _GROUP,
        chooses=True,
    ),
    Key("profiles", "a list of profiles", chooses=True),
    _TASK,
    Key("tasks", "a list of tasks", chooses=True),
)
NOISE_SPREAD = Key("noise_spread", "unequal noise: the last player's variance over the first's, or a factor for each")
# These go to `make_cell` as they are.
CELL = (
    Key("sampler", "records, or exact for a cost that does not grow with n", "records"),
    Key("noise_variance", "constant, or drawn for each player: uniform, exponential", "constant"),
    NOISE_SPREAD,
    Key("feature_spread", "the same for the features' covariance"),
    Key("feature_shift", "the features' means, from -s to s over the players, or one for each"),
    Key("clusters", "a number of clusters, or a label for each player"),
    Key("correlation", "of the true parameters within a cluster"),
)
_LEARNER = Key(
    "learner",
    "ridge, lasso, huber or any linear estimator; with learner.alpha and so on",
    "default",
    _GROUP,
    chooses=True,
)
_REPLICATES = Key("replicates", "a count such as 1e6; 100,000 by default, or 5,000 with a learner")
ALPHA = Key("alpha", "the chance of any false verdict or comparison", 0.001, whole_run=True)
_FEDAVG = Key("fedavg", "rounds, local_steps, learning_rate, start, proximal. Any method's settings go so", kind=_NEST)
SIMULATION = (
    *CELL,
    Key("prior", "normal, uniform, laplace, exponential or student_t", "normal", _GROUP, ("df",)),
    Key("noise", "the same choices", "normal", _GROUP, ("df",)),
    _LEARNER,
    _FEDAVG,
    Key("pilot", "replicates that measure local errors, where no formula gives them", 2000),
    _REPLICATES,
    ALPHA,
)
METHOD = Key("method", "uniform, coarse, fine, local, or any other", "uniform")
_STABILITY = Key("stability", "rational, nash, individual, core or strict_core", "individual")
COST = Key("cost", "weighted, unweighted or worst_off", "weighted")
FILE_FORMAT = (
    Key("decimal", "a file's decimal mark, where it leaves that open", kind=_TEXT),
    Key("sheet", "a workbook's sheet", kind=_TEXT),
    Key("encoding", "a text file's encoding, such as cp1250", kind=_TEXT),
)
_RECORDS = (
    Key("data", "a file, a list of files, a folder, or example", kind=_TEXTS, chooses=True, is_path=True),
    Key("site", "the column that names each row's site; without it, each file is a site", kind=_TEXT),
    Key("outcome", "the column to learn", kind=_TEXT),
    Key("features", "the columns to learn it from", kind=_TEXTS),
    Key("categories", "columns whose numbers are codes of categories", kind=_TEXTS),
    Key("positive", "the value of a yes/no outcome that counts as the event", kind=_TEXT),
    Key("missing", "more values that mean missing; age:-99 is for one column", kind=_TEXTS),
    Key("columns", "the names of the columns, for a file with no header", kind=_TEXTS),
    *FILE_FORMAT,
)
_PLAYERS = Key("players", "from 2 to 12; with kinds, up to 200", 5, chooses=True)
_GAMES = Key("games", "how many games must meet each claim's premise", 10_000)
TABLE = Key(
    "table", "a file of errors, with the columns coalition, player and error", kind=_TEXT, chooses=True, is_path=True
)
BUDGET = Key("budget", "the steps after which a search gives up")
GAME_RULES = (
    _STABILITY,
    COST,
    Key("fee", "added to what a player minimises, for each partner. A list is a grid axis"),
    Key("max_size", "the most members of a coalition. A list is a grid axis"),
    Key("preference", "altruism (with preference.w, .friends, .over), or your own function", None, _GROUP),
    Key("questions", "some of these, and payments", ["optimum", "prices", "partition", "dynamics", "fairness"]),
    Key("partition", "the one to examine: grand, local, optimal or [[0,1],[2]]", "grand"),
    Key("start", "where the dynamics begin", "local"),
    Key("fairness", "your own measure"),
)

STUDIES = {
    "validate": (
        *GRID,
        Key("methods", "also coarse_estimated, fine_estimated, pooled, fedavg", ["local", "uniform", "coarse", "fine"]),
        Key("baseline", "a method to compare the others with, on the same draws", whole_run=True),
        Key("quantiles", "of the loss, such as [0.5,0.95]", whole_run=True),
        Key("partition", "grand, local, [[0,1],[2]], or optimal for the game of method and cost", "grand"),
        Key("w", "your own coarse weight, or one for each player"),
        Key("v", "your own matrix of fine weights"),
        Key("precision", "run until se/measured is at most this"),
        Key("tolerance", "the largest se/theory that can give agree", 0.02, whole_run=True),
        *SIMULATION,
        METHOD,
        COST,
    ),
    "game": (
        *GRID,
        METHOD,
        Key("errors", "exact or measured", "exact"),
        TABLE,
        *GAME_RULES,
        BUDGET,
        *SIMULATION,
        *FILE_FORMAT,
    ),
    "claims": (Key("claims", "ids, prefixes or file.py:name; all by default", chooses=True), _GAMES, _SIZES, _R),
    "search": (
        _PLAYERS,
        Key("kinds", "the most different sizes in a game, which may then have many players"),
        Key(
            "goal", "anarchy, no_stable, or payments for a game that no payments hold together", "anarchy", chooses=True
        ),
        BUDGET._replace(help="how many games to solve; 80,000 by default"),
        METHOD,
        _STABILITY,
        COST,
        _TASK,
    ),
    "advise": (
        *_RECORDS,
        Key(
            "summary", "in place of outcome: [n,mean,sd], {n:,mean:,se:}, {n:,events:} or {estimate:,se:}", kind=_TEXTS
        ),
        Key("adjust", "columns of case mix, whose slopes all sites share", kind=_TEXTS),
        Key("train", "the back-test's rows for training"),
        _REPLICATES._replace(help="the back-test's splits", default=500),
    ),
    "evaluate": (
        *_RECORDS,
        Key(
            "clients",
            "in place of site: deal the rows out, with Dirichlet label skew",
            None,
            _NEST,
            ("count", "concentration"),
        ),
        _LEARNER._replace(
            help="linear, ridge, lasso, huber, tree, forest, boosting, neighbours, or any estimator's import path"
        ),
        Key("methods", "some of these", ["local", "uniform", "coarse", "pooled"]),
        Key("metric", "squared_error, brier, log_loss, error_rate or your own function"),
        Key("splits", "random splits into training and test rows", 50),
        Key("test_share", "of each site's rows", 0.2),
        ALPHA._replace(default=0.05),
    ),
    "exhibit": (
        Key("exhibit", "one of the shipped figures; its recipe gives its keys", whole_run=True, chooses=True),
        *SCALE,
        _SIZES,
        _PLAYERS._replace(default=None),
        _GAMES._replace(default=None),
        _FEDAVG,
        _REPLICATES,
    ),
    "collection": (Key("recipes", "names or files, to run into one report", kind=_TEXTS, chooses=True, is_path=True),),
}
KEYS = {key.name: key for keys in (*reversed(STUDIES.values()), EVERY_RUN) for key in keys}


def names(*keys: Key) -> tuple[str, ...]:
    return tuple(dict.fromkeys(key.name for key in keys))


def root(key: str) -> str:
    return key.partition(".")[0]
