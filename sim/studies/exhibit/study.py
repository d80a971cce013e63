"""study=exhibit: one of the shipped figures or tables."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Concatenate

from sim.report.findings import ExitStatus, Findings, Item
from sim.runtime.store import Store
from sim.studies.exhibit import beyond, fairness, optimality, printed, privacy, stability
from sim.studies.exhibit.exhibit_run import ExhibitRun
from sim.studies.exhibit.keys import ExhibitConfig
from sim.studies.shared.study import Study
from sim.support.checks import InputError, choice

# A function that takes an `ExhibitRun`, and then its keys by name.
Exhibit = Callable[Concatenate[ExhibitRun, ...], Iterator[Item]]

_FURTHER = "Further results: not in the papers"
_LIMITS = "Where the theorems stop"
_SECTIONS: dict[str, list[Exhibit]] = {
    "Stability: who stays in a coalition": [
        printed.stability_tables,
        printed.two_sizes,
        stability.error_vs_r,
        stability.error_vs_size,
        stability.stable_regions,
    ],
    "Optimality: what is best for all": [
        printed.cost_table,
        printed.three_players,
        optimality.unbounded_costs,
        optimality.greedy_steps,
        optimality.anarchy_map,
        optimality.player_types,
    ],
    "Fairness: who bears the error": [fairness.ratio_bound, fairness.modularity, fairness.proportional_regions],
    _FURTHER: [stability.move_cycle, optimality.other_prices, optimality.side_payments],
    "Other games": [printed.altruism_table, privacy.privacy_personalisation],
    _LIMITS: [beyond.estimated_weights, beyond.other_learners, beyond.fedavg_rounds],
}
EXHIBITS = {make.__name__: (section, make) for section, makers in _SECTIONS.items() for make in makers}


class ExhibitStudy(Study[ExhibitConfig]):
    def keys(self) -> Sequence[str]:
        _, make = EXHIBITS[choice("exhibit", self.config.exhibit, EXHIBITS)]
        return ("exhibit", *list(inspect.signature(make).parameters)[1:])

    def subject(self) -> str:
        return f"the exhibit {self.config.exhibit}"

    def prepare(self) -> None:
        self.values = {key: getattr(self.config, key) for key in self.keys()[1:]}
        if missing := [key for key, value in self.values.items() if value is None]:
            raise InputError(
                f"{self.subject()} needs {missing[0]}. experiment={self.config.exhibit} gives all its keys"
            )

    def preview(self, store: Store | None) -> Findings:
        return Findings("Dry run", [f"{self.subject().capitalize()}, with {self.values or 'no settings'}."])

    def run(self, store: Store) -> Findings:
        section, make = EXHIBITS[self.config.exhibit]
        run = ExhibitRun(self.config.seed, self.execution, store)
        items = list(make(run, **self.values))
        for item in items:
            item.section = section
            item.kind = _kind(section, make)
        tables = [item.data for item in items if item.chart is None]
        return Findings(
            items[0].title,
            [items[0].caption, *(f"{item.title}: {item.caption}" for item in items[1:])],
            items[0].data,
            {"items": [item.name for item in items], "disagreements": run.disagreements},
            items,
            tables[0] if tables else None,
            errors=[f"DISAGREEMENT: {words}." for words in run.disagreements],
            status=ExitStatus.DISAGREES if run.disagreements else ExitStatus.DONE,
        )


def _kind(section: str, make: Exhibit) -> str:
    if make.__module__ == printed.__name__:
        return "reproduces printed numbers"
    return "beyond the papers" if section in (_FURTHER, _LIMITS) else "illustrates a statement"
