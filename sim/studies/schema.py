"""The config's closed schema. The defaults are in `conf/`.

A key that takes a number, a list or a user's code is typed `Any` here, and is checked by the library function
that receives it, so that the command and Python refuse the same values in the same words.
"""

from dataclasses import dataclass, field, fields
from typing import Any

Keys = dict[str, Any]


@dataclass
class Config:
    study: str = "validate"
    out: str | None = None
    dry_run: bool = False
    seed: Any = None
    jobs: Any = None
    backend: dict[str, Any] = field(default_factory=dict)
    # The model.
    r: Any = None
    sigma2: Any = None
    mu_e: Any = None
    sizes: Any = None
    profile: dict[str, Any] = field(default_factory=dict)
    profiles: Any = None
    task: dict[str, Any] = field(default_factory=dict)
    tasks: Any = None
    # The draws and fits.
    prior: dict[str, Any] = field(default_factory=dict)
    noise: dict[str, Any] = field(default_factory=dict)
    noise_variance: Any = None
    noise_spread: Any = None
    feature_spread: Any = None
    feature_shift: Any = None
    clusters: Any = None
    correlation: Any = None
    sampler: Any = None
    learner: dict[str, Any] = field(default_factory=dict)
    fedavg: dict[str, Any] = field(default_factory=dict)
    pilot: Any = None
    replicates: Any = None
    precision: Any = None
    alpha: Any = None
    tolerance: Any = None
    # Federation and the game.
    methods: Any = None
    w: Any = None
    v: Any = None
    partition: Any = None
    method: Any = None
    stability: Any = None
    cost: Any = None
    errors: Any = None
    questions: Any = None
    start: Any = None
    fairness: Any = None
    budget: Any = None
    # Claims and search.
    claims: Any = None
    games: Any = None
    players: Any = None
    goal: Any = None
    # Real data.
    data: list[str] | None = None
    site: str | None = None
    outcome: str | None = None
    features: list[str] | None = None
    summary: list[str] | None = None
    columns: list[str] | None = None
    missing: list[str] | None = None
    decimal: str | None = None
    sheet: str | None = None
    train: Any = None
    # Recipes.
    exhibit: Any = None
    recipes: list[str] | None = None


KEYS = tuple(item.name for item in fields(Config))
# `task=regression` is short for `task.name=regression`. The other keys of a group depend on its name.
GROUPS = ("task", "profile", "learner", "backend", "prior", "noise")
AXES = {"task": "tasks", "profile": "profiles"}
FIXED_SUBKEYS = {
    "backend": ("name", "address"),
    "prior": ("name", "df"),
    "noise": ("name", "df"),
    "fedavg": ("rounds", "local_steps", "learning_rate", "start"),
}
# These are never read as numbers or sweeps: a column may be called 007, and a path may hold a comma.
TEXTS = ("out", "experiment", "redraw", "site", "outcome", "decimal", "sheet", "backend.address")
TEXT_LISTS = ("data", "features", "summary", "columns", "missing", "recipes")

RUN_KEYS = ("study", "out", "dry_run", "seed", "jobs", "backend")
SCALE_KEYS = ("r", "sigma2", "mu_e")
GRID_KEYS = (*SCALE_KEYS, "sizes", "profile", "profiles", "task", "tasks")
CELL_KEYS = (
    "sampler", "noise_variance", "noise_spread", "feature_spread", "feature_shift", "clusters", "correlation",
)  # fmt: skip
SIMULATION_KEYS = (*CELL_KEYS, "prior", "noise", "learner", "fedavg", "pilot", "replicates", "alpha")


def root(key: str) -> str:
    return key.partition(".")[0]
