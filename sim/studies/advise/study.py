"""study=advise: should these real sites federate?"""

import dataclasses

from sim.report.findings import Findings
from sim.runtime.store import Store
from sim.sites.advice.advice import Advice, advise
from sim.sites.advice.arrangement import BestArrangement
from sim.sites.advice.fits import fit_sites
from sim.sites.data.example import example_records
from sim.sites.data.records import gather
from sim.studies.advise.figures import advice_items
from sim.studies.advise.keys import AdviseConfig
from sim.studies.advise.words import advice_text
from sim.studies.real_data import real_data, with_notes
from sim.studies.shared.keys import is_example
from sim.studies.shared.study import Study
from sim.support.checks import whole

_BRIEF = ["site", "advice", "estimate", "95% from", "to", "expected gain", "chance_closer"]


class AdviseStudy(Study[AdviseConfig]):
    def prepare(self) -> None:
        config = self.config
        self.splits = whole("replicates", config.replicates, 1, 100_000)
        self.records = gather(*real_data(config, example_records, config.summary, config.adjust))
        self.fits = fit_sites(self.records)
        dim = self.fits.dim
        train = 5 * dim if config.train is None else config.train
        self.train = whole("train", train, 2 if dim == 1 else dim + 2, 10**6)

    def preview(self, store: Store | None) -> Findings:
        rows, cautions = self.records.rows, self.records.cautions
        text = f"{len(rows.site):,} rows at {len(rows.names):,} sites; {sum(rows.left_out.values()):,} rows left out."
        return Findings("Dry run", [text], warnings=cautions.warnings, confidential=cautions.confidential)

    def run(self, store: Store) -> Findings:
        advice = advise(self.records, self.fits, self.train, self.splits, self.config.seed)
        tables = {"sites": advice.sites, "coefficients": advice.coefficients, "backtest": advice.backtest}
        items = list(advice_items(advice))
        cautions = self.records.cautions
        findings = Findings(
            "Should these sites federate?",
            advice_text(advice),
            advice.sites,
            _summary(advice, is_example(self.config.data)),
            items,
            items[0].data.filter(_BRIEF).dropna(axis="columns", how="all"),
            sheets={name: table for name, table in tables.items() if table is not None},
        )
        warnings = [warning for warning in advice.estimate.warnings if warning not in cautions.misleading]
        return with_notes(findings, self.config, cautions._replace(warnings=warnings), self.records.rows.small)


def _summary(advice: Advice, synthetic: bool) -> dict[str, object]:
    best = advice.game or BestArrangement()
    players = advice.fits.fitted_names
    return dataclasses.asdict(advice.estimate) | {
        "synthetic": synthetic,
        "overall": advice.overall,
        "overall_interval": advice.overall_interval,
        "partition": best.optimal and [[players[i] for i in coalition] for coalition in best.optimal],
        "stable": best.optimal and best.deviation is None,
        "price_of_anarchy": best.price_of_anarchy,
        "small_sites": advice.records.rows.small,
        "unfitted_sites": list(advice.sites.loc[~advice.fits.fitted, "site"]),
        "not_computed": best.left_out,
    }
