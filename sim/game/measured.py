"""The game on measured errors, in which an answer may be undecided."""

from sim.game.base import BaseGame
from sim.game.concepts.answers import UNDECIDED, MeasuredPrices, Undecided, check_notion
from sim.game.concepts.costs import Cost
from sim.game.errors.measured import MeasuredErrors
from sim.game.errors.preferences import Rules
from sim.game.solvers.measured import MeasuredSolver
from sim.model.cell import Task
from sim.model.partition import Partition
from sim.model.scale import Scale


class MeasuredGame(BaseGame[Undecided]):
    """The questions of `Game`, answered from measurements. Make one with `measure_game` or `Game.from_table`.

    An answer that rests on a comparison too close to call is `UNDECIDED`. `replicates`, `failed` and
    `unconverged` count the replicates, and the most of them that any coalition lost to such fits. Shapley shares
    and the least core are those of the measured means.
    """

    def __init__(
        self,
        errors: MeasuredErrors,
        cost: Cost,
        rules: Rules | None = None,
        method: str = "table",
        task: Task | None = None,
        scale: Scale | None = None,
    ) -> None:
        super().__init__(MeasuredSolver(errors, cost, rules), method, task, scale)
        self.replicates, self.failed, self.unconverged = errors.repeats

    def stable(self, notion: str = "individual") -> list[Partition] | Undecided:
        """Every stable partition, if none is still open."""
        stable, undecided = self.stability(notion)
        return UNDECIDED if undecided else stable

    def prices(self, notion: str = "individual") -> MeasuredPrices:
        """Both prices, with the partitions that attain them."""
        extremes = self.solver.extremes(check_notion(notion))
        worst, best = extremes.worst, extremes.best
        return MeasuredPrices(
            self.optimal(),
            UNDECIDED if extremes.undecided or extremes.shown is None else extremes.shown,
            worst if worst is None or worst is UNDECIDED else worst.partition,
            best if best is None or best is UNDECIDED else best.partition,
            self.price_of_anarchy(notion),
            self.price_of_stability(notion),
        )
