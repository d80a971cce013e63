"""What a simulation's `partition=optimal` stands for."""

from sim.game.concepts.costs import resolve_cost
from sim.game.errors.formulas import CellErrors, errors_from_formulas
from sim.game.search.stable_shapes import DEFAULT_BUDGET
from sim.game.solvers.exact import ExactSolver
from sim.learning.methods.catalogue import MethodSpec, resolve_method
from sim.learning.methods.expected import check_formulas
from sim.model.cell import Cell, Learner
from sim.model.partition import Partition
from sim.support.checks import Code, InputError


def optimum_of(cell: Cell, learner: Learner | None, method: MethodSpec, cost: Code) -> Partition:
    """The optimum of the exact game in the cell's own model."""
    if learner is not None or cell.feature_shifts:
        uncovered = "feature_shift" if learner is None else f"learner {learner.name}"
        raise InputError(
            f"partition=optimal needs a closed form, and none covers {uncovered}. Find the optimum with study=game "
            "errors=measured, or sim.measure_game, and give it as the partition"
        )
    chosen = resolve_method(method)
    check_formulas(cell.task, chosen, cell.sizes, cell.traits)
    if cell.clusters is None and cell.feature_factors is None:
        errors = errors_from_formulas(cell.sizes, cell.scale, cell.task, chosen, cell.noise_factors, cell.traits)
    else:
        errors = CellErrors(cell, chosen)
    return ExactSolver(errors, resolve_cost(cost), DEFAULT_BUDGET).optimum().partition
