"""sharesim: Monte Carlo and exact analysis of Donahue and Kleinberg's model-sharing games.

The names in `__all__` are the public interface. Each is imported when first used, so `import sim` is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sim.version import __version__

if TYPE_CHECKING:
    from sim.claims.checking import check_claims
    from sim.claims.claim import Claim, Outcome
    from sim.claims.search import search
    from sim.game.answers import UNDECIDED, LimitError
    from sim.game.game import Game
    from sim.learn.federated import Members
    from sim.model.checks import InputError
    from sim.model.methods import FedAvg
    from sim.model.tasks import Logistic, Regression
    from sim.montecarlo.measured_game import measure_game
    from sim.montecarlo.simulate import simulate
    from sim.sites.estimation import estimate
    from sim.studies.loading import load
    from sim.theory.expected import expected_errors

_HOMES = {
    "claims.checking": ["check_claims"],
    "claims.claim": ["Claim", "Outcome"],
    "claims.search": ["search"],
    "game.answers": ["UNDECIDED", "LimitError"],
    "game.game": ["Game"],
    "learn.federated": ["Members"],
    "model.checks": ["InputError"],
    "model.methods": ["FedAvg"],
    "model.tasks": ["Logistic", "Regression"],
    "montecarlo.measured_game": ["measure_game"],
    "montecarlo.simulate": ["simulate"],
    "sites.estimation": ["estimate"],
    "studies.loading": ["load"],
    "theory.expected": ["expected_errors"],
}
__all__ = [
    "UNDECIDED", "Claim", "FedAvg", "Game", "InputError", "LimitError", "Logistic", "Members", "Outcome",
    "Regression", "__version__", "check_claims", "estimate", "expected_errors", "load", "measure_game", "search",
    "simulate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"sim.{home}"), name)
    raise AttributeError(f"module 'sim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
