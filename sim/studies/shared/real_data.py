"""What the studies of real records share: where the data is, and which column is which."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from sim.sites.data.layout import Layout, make_layout
from sim.studies.shared.keys import EXAMPLE
from sim.studies.shared.study import Study
from sim.support.checks import InputError

_LAYOUT = (
    "summary",
    "positive",
    "features",
    "adjust",
    "categories",
    "missing",
    "columns",
    "decimal",
    "sheet",
    "encoding",
)


class RealData(Study):
    @property
    def synthetic(self) -> bool:
        return isinstance(self.config.data, list) and self.config.data == [EXAMPLE]

    def source(self, example: Callable[[], pd.DataFrame], outcome: str) -> tuple[Any, Layout]:
        """The data and its layout. `outcome` is the example's usual one."""
        config = self.config
        if config.data is None or (isinstance(config.data, list) and not config.data):
            raise InputError(
                f"study={config.study} needs data, a file or a list of files. To try it, give data=example"
            )
        if self.synthetic:
            config.site, config.outcome = (
                config.site or (None if config.clients else "hospital"),
                config.outcome or outcome,
            )
        layout = make_layout(config.site, config.outcome, **{key: getattr(config, key) for key in _LAYOUT})
        return example() if self.synthetic else config.data, layout
