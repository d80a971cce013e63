"""sharesim: Monte Carlo and exact analysis of Donahue and Kleinberg's model-sharing games.

The names in `__all__` are the public interface. Each is imported when first used, so `import sim` is quick.
"""

import importlib
from typing import TYPE_CHECKING

from sim.version import __version__

if TYPE_CHECKING:
    from sim.claims.checking import check_claims
    from sim.claims.claim import Claim
    from sim.claims.outcome import Outcome, Refutation
    from sim.claims.proving.deciding import prove
    from sim.claims.proving.inequality import Inequality
    from sim.claims.search.search import search
    from sim.config.entry import run
    from sim.game.concepts.answers import UNDECIDED, LimitError
    from sim.game.errors.preferences import Altruism
    from sim.game.game import Game
    from sim.game.simulated import measure_game
    from sim.game.strategy.game import StrategicGame
    from sim.game.thresholds import stable_range
    from sim.learning.methods.expected import expected_errors
    from sim.learning.methods.fedavg import FedAvg
    from sim.learning.methods.own import Members
    from sim.learning.tasks.logistic import Logistic
    from sim.learning.tasks.regression import Regression
    from sim.sites.advice.estimation import estimate
    from sim.studies.shared.result import Run, load, open_run
    from sim.studies.validate.simulate import losses, simulate
    from sim.support.checks import InputError
    from sim.support.plugin_files import DataFile

_HOMES = {
    "claims.checking": ["check_claims"],
    "claims.claim": ["Claim"],
    "claims.outcome": ["Outcome", "Refutation"],
    "claims.proving.deciding": ["prove"],
    "claims.proving.inequality": ["Inequality"],
    "config.entry": ["run"],
    "game.concepts.answers": ["UNDECIDED", "LimitError"],
    "game.game": ["Game"],
    "game.errors.preferences": ["Altruism"],
    "game.strategy.game": ["StrategicGame"],
    "game.thresholds": ["stable_range"],
    "claims.search.search": ["search"],
    "learning.methods.expected": ["expected_errors"],
    "learning.methods.fedavg": ["FedAvg"],
    "learning.methods.own": ["Members"],
    "game.simulated": ["measure_game"],
    "studies.validate.simulate": ["losses", "simulate"],
    "sites.advice.estimation": ["estimate"],
    "studies.shared.result": ["Run", "load", "open_run"],
    "support.checks": ["InputError"],
    "support.plugin_files": ["DataFile"],
    "learning.tasks.logistic": ["Logistic"],
    "learning.tasks.regression": ["Regression"],
}
__all__ = [
    "UNDECIDED", "Altruism", "Claim", "DataFile", "FedAvg", "Game", "Inequality", "InputError", "LimitError",
    "Logistic", "Members", "Outcome", "Refutation", "Regression", "Run", "StrategicGame", "__version__",
    "check_claims", "estimate", "expected_errors", "load", "losses", "measure_game", "open_run", "prove", "run",
    "search", "simulate", "stable_range",
]  # fmt: skip


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"sim.{home}"), name)
    raise AttributeError(f"module 'sim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
