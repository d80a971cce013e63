"""study=search: hunt for the largest price of anarchy, or for a game with no stable partition."""

from collections.abc import Sequence

from sim.claims.search import confirmed, make_hunt, run_chains
from sim.model.tasks import resolve_task
from sim.montecarlo.store import Store
from sim.report.findings import Findings
from sim.report.search import Searched, search_findings
from sim.studies.grid import split
from sim.studies.overrides import command
from sim.studies.schema import root
from sim.studies.study import Study

_OF_THE_GAME = ("method", "stability", "cost", "task")


class Search(Study):
    sweepable = True

    def keys(self) -> Sequence[str]:
        return ("players", "goal", "budget", *_OF_THE_GAME)

    def prepare(self) -> None:
        self.hunts = [
            make_hunt(
                c.players, c.goal, c.method, c.stability, c.cost, resolve_task(*split(c.tasks[0])), c.budget, c.seed
            )
            for c in (setting.config for setting in self.settings)
        ]

    def preview(self, store: Store | None) -> Findings:
        games = sum(hunt.budget for hunt in self.hunts)
        return Findings("Dry run", [f"Up to {games:,} games to solve, for {len(self.hunts):,} settings."])

    def run(self, store: Store) -> Findings:
        searches: list[Searched] = []
        for setting, hunt in zip(self.settings, self.hunts, strict=True):
            chains = run_chains(hunt, self.execution, store)
            found = confirmed(hunt, chains)
            given = {key: value for key, value in setting.given.items() if root(key) in _OF_THE_GAME}
            replay = command({"study": "game", "sizes": found.sizes, "r": found.r} | given)
            searches.append((hunt, chains, found, replay))
        return search_findings(searches)
