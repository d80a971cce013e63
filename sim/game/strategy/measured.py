"""Losses that are measured, with one job for each choice, so that a comparison may be too close to call.

Every choice is measured in the same batches, and two losses are compared by the paired test. Traits do not move a
cell's random stream, so choices of equal sizes are measured on the same draws. Bonferroni's correction runs over
every comparison that the questions could make. Players' losses and costs take half of `alpha` each.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sim.game.concepts.answers import Price
from sim.game.errors.interface import Repeats
from sim.game.errors.measured import deciding_bar, measured_price
from sim.game.simulated import BATCHES, Batches, CoalitionBatches, read_batches
from sim.game.strategy.losses import OPEN, ChoiceLosses
from sim.game.strategy.menu import ByAction, Menu
from sim.game.strategy.space import Choice
from sim.model.cell import Cell
from sim.model.checked_cell import checked_cell
from sim.model.fits import INFINITE_ABOVE, UNINFORMED
from sim.model.partition import Partition, all_together
from sim.montecarlo.engine import measure
from sim.montecarlo.job import Job
from sim.montecarlo.prediction import heavy_tailed
from sim.montecarlo.sampling.step import Federation, Step
from sim.montecarlo.tally import Tally
from sim.runtime.execution import Execution
from sim.runtime.store import Store
from sim.support.numeric import Flags, Floats, Ints
from sim.theory.paired import Difference, Sign, standard_error


@dataclass(frozen=True)
class ChoiceBatches(CoalitionBatches):
    """Each player's mean loss in the grand coalition, in each of 64 batches.

    A cell has no size of 0. So records are drawn for the `empty` players too, and are hidden from the method.
    """

    name = "choice_batches"
    family = "choices"

    empty: tuple[int, ...] = ()

    def coalitions(self, players: int) -> Partition:
        return all_together(players)

    def summarise(self, step: Step, method: int) -> Floats:
        return super().summarise(self._emptied(step) if self.empty else step, method)

    def _emptied(self, step: Step) -> Step:
        old = step.federation
        sizes = tuple(0 if i in self.empty else n for i, n in enumerate(old.cell.sizes))
        federation = Federation(replace(old.cell, sizes=sizes), old.learner, old.methods, old.partition, old.basis)
        estimates = step.fits.estimates.copy()
        estimates[list(self.empty)] = UNINFORMED
        return Step(federation, step.theta, replace(step.fits, estimates=estimates), step.start, keeps_losses=False)

    def key(self, method: int, method_keys: Sequence[str]) -> str:
        return f"{method_keys[method]}/without/{list(self.empty)}"


@dataclass(frozen=True)
class ChoiceJobs:
    """`cell` has all but the sizes and traits, and `assemble` takes a cell and a statistic."""

    menu: Menu
    cell: Cell
    assemble: Callable[..., Job]

    def job(self, choice: Choice) -> Job | None:
        """None if nobody has any records, as there is then nothing to fit."""
        sizes, traits = self.menu.players_at(choice)
        if not any(sizes):
            return None
        stand_in = max(self.cell.task.light_size, self.cell.task.least_size)
        cell = checked_cell(replace(self.cell, sizes=tuple(n or stand_in for n in sizes), traits=traits))
        job = self.assemble(cell, statistic=ChoiceBatches(tuple(i for i, n in enumerate(sizes) if not n)))
        if job.is_least_norm:
            cell.task.check_sizes(cell.sizes)
        return job

    def batches(self, execution: Execution, store: Store | None, choices: Sequence[Choice]) -> list[Batches]:
        jobs = {choice: job for choice in choices if (job := self.job(choice))}
        tallies = measure(list(jobs.values()), execution, store) if jobs else []
        measured = dict(zip(jobs, map(_read, tallies), strict=True))
        nothing = Batches(np.full((len(self.menu.sizes), BATCHES), np.inf))
        return [measured.get(choice, nothing) for choice in choices]


def _read(tally: Tally) -> Batches:
    """Too heavy a tail leaves the means uncertain by any margin."""
    has_empty = tally.job.statistics[0] != ChoiceBatches()
    batches = read_batches(tally, infinite_above=INFINITE_ABOVE if has_empty else math.inf)
    return batches._replace(margin=math.inf) if heavy_tailed(tally.job) else batches


class MeasuredLosses(ChoiceLosses):
    most_choices = 5000
    kind = "a measured game"

    def __init__(
        self,
        measure: Callable[[Sequence[Choice]], Sequence[Batches]],
        efforts: ByAction,
        alpha: float,
        comparisons: int,
    ) -> None:
        """A choice is measured when it is first asked for. Players' losses may be compared so many times."""
        self._measure = measure
        self._efforts = efforts
        self._alpha = alpha
        self._comparisons = min(comparisons, 10**18)
        self._measured: dict[Choice, Batches] = {}

    @property
    def repeats(self) -> Repeats:
        """The most that any choice measured so far has."""
        counts = np.max([batches.repeats for batches in self._measured.values()], axis=0)
        return Repeats(*counts.tolist())

    def prefetch(self, choices: Ints) -> None:
        missing = [choice for choice in dict.fromkeys(map(tuple, choices.tolist())) if choice not in self._measured]
        for choice, batches in zip(missing, self._measure(missing), strict=True):
            efforts = np.array([float(own[place]) for own, place in zip(self._efforts, choice, strict=True)])
            self._measured[choice] = batches._replace(errors=batches.errors + efforts[:, None])

    def batches(self, choices: Ints) -> Floats:
        """The losses [choice, player, batch]."""
        self.prefetch(choices)
        return np.array([self._measured[tuple(choice)].errors for choice in choices.tolist()])

    def numbers(self, choices: Ints) -> Floats:
        return np.asarray(self.batches(choices).mean(axis=2))

    def standard_errors(self, choices: Ints) -> Floats:
        with np.errstate(invalid="ignore"):
            return standard_error(self.batches(choices))

    def may_be_least(self, numbers: Floats) -> Flags:
        return np.ones(numbers.shape, dtype=bool)

    def best_replies(self, choices: Ints, players: Ints, numbers: Floats) -> Ints:
        replies = np.empty(numbers.shape, dtype=int)
        for line, (own_choices, own_players) in enumerate(zip(choices, players, strict=True)):
            losses = self.batches(own_choices)[np.arange(len(own_players)), own_players]
            margins = self._margins(own_choices)
            for action in range(len(losses)):
                signs = self._signs(losses, action, margins, self._comparisons)
                better = np.flatnonzero(signs == Sign.BETTER)
                if len(better):
                    replies[line, action] = better[numbers[line, better].argmin()]
                else:
                    replies[line, action] = OPEN if (signs == Sign.UNKNOWN).any() else action
        return replies

    def cheapest(self, choices: Ints, numbers: Floats, sign: int = 1) -> list[int]:
        first = int(np.argmin(sign * numbers.mean(axis=1)))
        costs = sign * self.batches(choices).mean(axis=1)
        signs = self._signs(costs, first, self._margins(choices), math.comb(len(self._measured), 2))
        return [first, *np.flatnonzero(signs == Sign.UNKNOWN)]

    def cost(self, choice: Ints) -> float:
        return float(self.numbers(choice[None]).mean())

    def price(self, choice: Ints, optimal: Ints) -> Price:
        costs = self.batches(np.array([choice, optimal])).mean(axis=1)
        return measured_price(self.cost(choice), self.cost(optimal), costs)

    def _margins(self, choices: Ints) -> Floats:
        return np.array([self._measured[tuple(choice)].margin for choice in choices.tolist()])

    def _signs(self, losses: Floats, old: int, margins: Floats, comparisons: int) -> Ints:
        """The `Sign` of each row of batches against the one at `old`. An infinite loss needs no test."""
        means = losses.mean(axis=1)
        bar = deciding_bar(self._alpha, comparisons, losses.shape[1])
        with np.errstate(invalid="ignore"):
            tested = Difference.between(losses, losses[old], margin=margins + margins[old]).signs(bar)
        plain = (means > means[old]).astype(int) - (means < means[old])
        signs = np.where(np.isinf(means) | np.isinf(means[old]), plain, tested)
        signs[old] = Sign.SAME
        return signs
