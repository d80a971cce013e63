"""study=search: look for the largest price of anarchy, or for a game with no stable partition."""

from sim.claims.search.problem import Goal, SearchProblem, make_problem
from sim.claims.search.search import Disagreement, Found, confirmed, run_chains
from sim.game.concepts.answers import Question
from sim.report.findings import ExitStatus, Findings
from sim.runtime.store import Store
from sim.studies.search.findings import FinishedSearch, search_findings
from sim.studies.search.keys import OF_THE_GAME
from sim.studies.shared.design import Setting
from sim.studies.shared.keys import names, root
from sim.studies.shared.replay import command
from sim.studies.shared.study import Study


class SearchStudy(Study):
    sweepable = True

    def prepare(self) -> None:
        self.settings = list(self.design.settings())
        self.problems = [_problem(setting) for setting in self.settings]

    def preview(self, store: Store | None) -> Findings:
        games = sum(problem.budget for problem in self.problems)
        return Findings("Dry run", [f"Up to {games:,} games to solve, for {len(self.problems):,} settings."])

    def run(self, store: Store) -> Findings:
        searches = []
        faults = []
        for setting, problem in zip(self.settings, self.problems, strict=True):
            chains = run_chains(problem, self.execution, store)
            try:
                found = confirmed(problem, chains)
            except Disagreement as error:
                found = error.found
                faults.append(f"{str(error).capitalize()}.")
            searches.append(FinishedSearch(problem, chains, found, _replay(setting, problem, found)))
        findings = search_findings(searches, confirmed=not faults)
        if faults:
            findings.errors = faults
            findings.status = ExitStatus.DISAGREES
        return findings


def _problem(setting: Setting) -> SearchProblem:
    config = setting.config
    return make_problem(
        players=config.players,
        goal=config.goal,
        method=config.method,
        stability=config.stability,
        cost=config.cost,
        task=config.tasks[0],
        budget=config.budget,
        seed=config.seed,
        kinds=config.kinds,
    )


def _replay(setting: Setting, problem: SearchProblem, found: Found) -> str:
    """The command that solves the game that was found."""
    keys = {"study": "game", "sizes": found.sizes, "r": found.r}
    keys |= {key: value for key, value in setting.given.items() if root(key) in names(*OF_THE_GAME)}
    if problem.goal == Goal.PAYMENTS:
        keys["questions"] = [Question.PAYMENTS]
    return command(keys)
