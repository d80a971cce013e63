"""study=search: hunt for the largest price of anarchy, or for a game with no stable partition."""

from sim.claims.search.search import Disagreement, confirmed, make_hunt, run_chains
from sim.report.findings import ExitStatus, Findings
from sim.runtime.store import Store
from sim.studies.search.findings import Searched, search_findings
from sim.studies.shared.keys import root
from sim.studies.shared.replay import command
from sim.studies.shared.study import Study

_OF_THE_GAME = ("method", "stability", "cost", "task")


class SearchStudy(Study):
    sweepable = True

    def prepare(self) -> None:
        self.settings = list(self.design.settings())
        self.hunts = [
            make_hunt(c.players, c.goal, c.method, c.stability, c.cost, c.tasks[0], c.budget, c.seed, c.kinds)
            for c in (setting.config for setting in self.settings)
        ]

    def preview(self, store: Store | None) -> Findings:
        games = sum(hunt.budget for hunt in self.hunts)
        return Findings("Dry run", [f"Up to {games:,} games to solve, for {len(self.hunts):,} settings."])

    def run(self, store: Store) -> Findings:
        searches: list[Searched] = []
        faults = []
        for setting, hunt in zip(self.settings, self.hunts, strict=True):
            chains = run_chains(hunt, self.execution, store)
            try:
                found = confirmed(hunt, chains)
            except Disagreement as error:
                found = error.found
                faults.append(f"{str(error).capitalize()}.")
            given = {key: value for key, value in setting.given.items() if root(key) in _OF_THE_GAME}
            given |= {"questions": ["payments"]} if hunt.goal == "payments" else {}
            replay = command({"study": "game", "sizes": found.sizes, "r": found.r} | given)
            searches.append((hunt, chains, found, replay))
        findings = search_findings(searches, confirmed=not faults)
        findings.errors, findings.status = faults, ExitStatus.DISAGREES if faults else ExitStatus.DONE
        return findings
