"""study=advise: should these real sites federate?"""

from sim.report.findings import Findings
from sim.runtime.store import Store
from sim.sites.advice.advice import advise
from sim.sites.advice.backtest import default_train
from sim.sites.advice.fits import fit_sites
from sim.sites.data.example import example_records
from sim.sites.data.records import gather
from sim.studies.advise.figures import advice_findings
from sim.studies.shared.real_data import is_synthetic, real_data
from sim.studies.shared.study import Study
from sim.support.checks import check_seed, whole


class AdviseStudy(Study):
    def prepare(self) -> None:
        config = self.config
        self.splits, self.seed = whole("replicates", config.replicates, 1, 100_000), check_seed(config.seed)
        self.records = gather(*real_data(self.config, example_records, "pressure"))
        self.fits = fit_sites(self.records)
        dim = self.fits.dim
        self.train = whole(
            "train", default_train(dim) if config.train is None else config.train, 2 if dim == 1 else dim + 2, 10**6
        )

    def preview(self, store: Store | None) -> Findings:
        rows = self.records.rows
        return Findings(
            "Dry run",
            [f"{len(rows.site):,} rows at {len(rows.names):,} sites; {sum(rows.left_out.values()):,} rows left out."],
        )

    def run(self, store: Store) -> Findings:
        return advice_findings(
            advise(self.records, self.fits, self.train, self.splits, self.seed), is_synthetic(self.config)
        )
