"""study=advise: should these real sites federate?"""

from collections.abc import Sequence

from sim.model.checks import InputError, whole
from sim.montecarlo.store import Store
from sim.report.advice import advice_findings
from sim.report.findings import Findings
from sim.sites.advice import advise
from sim.sites.backtest import default_train
from sim.sites.example import EXAMPLE, example_records
from sim.sites.fits import fit_sites
from sim.sites.records import gather, make_layout
from sim.studies.study import Study

_LAYOUT = ("site", "outcome", "features", "summary", "missing", "columns", "decimal", "sheet")


class Advise(Study):
    def keys(self) -> Sequence[str]:
        return ("data", *_LAYOUT, "train", "replicates")

    def prepare(self) -> None:
        config = self.config
        if not config.data:
            raise InputError("study=advise needs data, a file or a list of files. To try it, give data=example")
        self.synthetic = config.data == [EXAMPLE]
        if self.synthetic:
            config.site, config.outcome = config.site or "hospital", config.outcome or "pressure"
        self.splits = whole("replicates", config.replicates, 1, 100_000)
        self.seed = whole("seed", config.seed, 0, 2**63 - 1)
        layout = make_layout(*(getattr(config, key) for key in _LAYOUT))
        self.records = gather(example_records() if self.synthetic else config.data, layout)
        self.fits = fit_sites(self.records)
        dim = self.fits.dim
        self.train = whole(
            "train", default_train(dim) if config.train is None else config.train, 2 if dim == 1 else dim + 2, 10**6
        )

    def preview(self, store: Store | None) -> Findings:
        left_out = sum(self.records.left_out.values())
        return Findings(
            "Dry run", [f"{self.fits.n.sum():,} records at {len(self.fits.n):,} sites; {left_out:,} rows left out."]
        )

    def run(self, store: Store) -> Findings:
        return advice_findings(advise(self.records, self.fits, self.train, self.splits, self.seed), self.synthetic)
