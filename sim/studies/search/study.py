"""study=search: look for the largest price of anarchy, or for a game with no stable partition."""

from sim.claims.search.problem import Goal, SearchProblem, make_problem
from sim.claims.search.search import Disagreement, Found, confirmed, run_chains
from sim.game.concepts.answers import Question
from sim.game.errors.function import Loss
from sim.report.findings import ExitStatus, Findings
from sim.runtime.store import Store
from sim.studies.search.findings import FinishedSearch, search_findings
from sim.studies.search.keys import OF_THE_GAME
from sim.studies.shared.design import Setting
from sim.studies.shared.escapes import escaped_values
from sim.studies.shared.grid import losses_of, with_settings
from sim.studies.shared.keys import Keys, names, root
from sim.studies.shared.replay import command
from sim.studies.shared.study import Study


class SearchStudy(Study):
    sweepable = True

    def prepare(self) -> None:
        searches = [(setting, keys) for setting in self.design.settings() for keys in _subjects(setting)]
        self.problems = [_problem(setting, keys) for setting, keys in searches]
        self.games = [_game_keys(setting) | keys for setting, keys in searches]

    def preview(self, store: Store | None) -> Findings:
        games = sum(problem.budget for problem in self.problems)
        return Findings("Dry run", [f"Up to {games:,} games to solve, for {len(self.problems):,} settings."])

    def run(self, store: Store) -> Findings:
        searches = []
        faults = []
        for keys, problem in zip(self.games, self.problems, strict=True):
            chains = run_chains(problem, self.execution, store)
            try:
                found = confirmed(problem, chains)
            except Disagreement as error:
                found = error.found
                faults.append(f"{str(error).capitalize()}.")
            searches.append(FinishedSearch(problem, chains, found, _replay(keys, problem, found)))
        findings = search_findings(searches, confirmed=not faults)
        if faults:
            findings.errors = faults
            findings.status = ExitStatus.DISAGREES
        return findings


def _subjects(setting: Setting) -> list[Keys]:
    """The keys `method` and `loss`, once for each combination of their settings."""
    config = setting.config
    methods = with_settings("method", config.method, config.by_method)
    if not config.loss:
        return [{"method": method} for method in methods]
    return [{"method": method, "loss": entry} for method in methods for entry, _ in losses_of(config.loss)]


def _game_keys(setting: Setting) -> Keys:
    return {
        key: value for key, value in setting.given.items() if root(key) in names(*OF_THE_GAME) and root(key) != "loss"
    }


def _problem(setting: Setting, subject: Keys) -> SearchProblem:
    config = setting.config
    return make_problem(
        players=config.players,
        goal=config.goal,
        method=subject["method"],
        loss=subject.get("loss"),
        stability=config.stability,
        cost=config.cost,
        task=config.tasks[0],
        budget=config.budget,
        seed=config.seed,
        kinds=config.kinds,
    )


def _replay(of_the_game: Keys, problem: SearchProblem, found: Found) -> str:
    """The command that solves the game that was found."""
    keys = {"study": "game", "sizes": found.sizes, "r": found.r} | of_the_game
    if isinstance(problem.method, Loss):
        del keys["method"]
        if not problem.method.names("r"):
            del keys["r"]
    if problem.goal == Goal.PAYMENTS:
        keys["questions"] = [Question.PAYMENTS]
    return command(escaped_values(keys))
