"""study=claims: test the papers' claims on seeded games, or on one given game."""

from collections.abc import Sequence

from sim.claims.catalogue import select
from sim.claims.checking import check_games, outcomes
from sim.claims.claim import Claim, Construction
from sim.claims.games import MOST_PLAYERS, Instance
from sim.claims.proving.inequality import Inequality
from sim.model.scale import resolve_scale
from sim.model.sizes import check_sizes
from sim.report.findings import Findings
from sim.report.words import counted
from sim.runtime.store import Store
from sim.studies.claims.findings import claim_findings
from sim.studies.shared.study import Study
from sim.support.checks import InputError, check_seed


class ClaimsStudy(Study):
    def keys(self) -> Sequence[str]:
        return ("claims", "games") if self.config.sizes is None else ("claims", "sizes", "r")

    def subject(self) -> str:
        return "study=claims " + ("without sizes" if self.config.sizes is None else "on one game")

    def prepare(self) -> None:
        self.chosen = select(self.config.claims)
        self.games = check_games(self.config.games)
        self.seed = check_seed(self.config.seed)
        self.only = None
        if self.config.sizes is None:
            return
        self.only = Instance(check_sizes(self.config.sizes), resolve_scale(self.config.r).mu_e)
        # An inequality is also about a lone player, who may be its counterexample.
        inequalities = [isinstance(claim, Claim) and isinstance(claim.check, Inequality) for claim, _ in self.chosen]
        fewest = 1 if all(inequalities) else 2
        if not fewest <= len(self.only.sizes) <= MOST_PLAYERS:
            raise InputError(f"sizes must have from {fewest} to {MOST_PLAYERS} players for a claim to be tried on it")
        self.chosen = [entry for entry in self.chosen if not isinstance(entry.claim, Construction)]
        if not self.chosen:
            raise InputError('a "there exists" claim builds its own game, so it takes no sizes')

    def preview(self, store: Store | None) -> Findings:
        games = str(self.only) if self.only else f"{self.games:,} games each"
        ids = ", ".join(claim.id for claim, _ in self.chosen)
        return Findings("Dry run", [f"{counted(len(self.chosen), 'claim')}, on {games}: {ids}."])

    def run(self, store: Store) -> Findings:
        return claim_findings(outcomes(self.chosen, self.games, self.seed, self.execution, self.only))
