"""What the studies of real records share: the data that the keys name, and some words about it."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pandas as pd

from sim.report.tables import read_csv
from sim.report.words import counted
from sim.sites.data.layout import Layout, make_layout
from sim.sites.data.source import DataSource
from sim.studies.shared.folder import REPLACED, RESULTS
from sim.studies.shared.keys import EXAMPLE
from sim.support.checks import InputError, shown
from sim.support.lists import names

SYNTHETIC = "These hospitals are synthetic: no real patient is behind any number."


class RealData(NamedTuple):
    source: DataSource
    layout: Layout


def is_synthetic(config: SimpleNamespace) -> bool:
    return isinstance(config.data, list) and config.data == [EXAMPLE]


def real_data(
    config: SimpleNamespace, example: Callable[[], pd.DataFrame], example_outcome: str, min_size: int = 1
) -> RealData:
    """The data that the keys name. The example's usual columns are put into the config, so that they are stored."""
    if config.data is None or (isinstance(config.data, list) and not config.data):
        raise InputError(f"study={config.study} needs data, a file or a list of files. To try it, give data=example")
    if is_synthetic(config):
        config.outcome = config.outcome or example_outcome
        if not config.clients:
            config.site = config.site or "hospital"
    layout = make_layout(
        config.site,
        config.outcome,
        config.summary,
        config.positive,
        features=config.features,
        adjust=config.adjust,
        categories=config.categories,
        missing=config.missing,
        columns=config.columns,
        decimal=config.decimal,
        sheet=config.sheet,
        encoding=config.encoding,
        patient=config.patient,
        min_size=min_size,
    )
    return RealData(example() if is_synthetic(config) else config.data, layout)


def left_out_words(left_out: dict[str, int]) -> str:
    if not left_out:
        return "No row was left out."
    reasons = ", ".join(f"{count:,} because {reason}" for reason, count in left_out.items())
    return f"{counted(sum(left_out.values()), 'row')} left out: {reasons}."


def still_held(out: str | None, small_sites: list[str]) -> list[str]:
    """A warning for each table in `replaced/` that has a row of one of these sites."""
    if out is None or not small_sites:
        return []
    warnings = []
    for path in sorted(Path(out).expanduser().glob(f"{REPLACED}/*/{RESULTS}")):
        written = set(read_csv(path, ["site"])["site"])
        if held := [site for site in small_sites if site in written]:
            listed = names(list(map(shown, held)), 5)
            warnings.append(
                f"{REPLACED}/{path.parent.name} still holds an earlier run's figures for {listed}, now left out "
                "as too small. Delete that folder before you share this one."
            )
    return warnings
