"""What the studies of real records share: the data that the keys name, and some words about it."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import pandas as pd

from sim.report.findings import Findings
from sim.report.tables import read_csv
from sim.report.words import counted
from sim.sites.data.cautions import Cautions
from sim.sites.data.layout import Layout, make_layout
from sim.sites.data.source import DataSource
from sim.studies.shared.folder import REPLACED, RESULTS
from sim.studies.shared.keys import RecordsConfig, is_example
from sim.support.checks import InputError, shown
from sim.support.lists import names

_SYNTHETIC = "These hospitals are synthetic: no real patient is behind any number."


def real_data(
    config: RecordsConfig, example: Callable[[], pd.DataFrame], summary: object = None, adjust: object = None
) -> tuple[DataSource, Layout]:
    """The data that the keys name."""
    if config.data is None or (isinstance(config.data, list) and not config.data):
        raise InputError(f"study={config.study} needs data, a file or a list of files. To try it, give data=example")
    layout = make_layout(
        config.site,
        config.outcome,
        summary,
        config.positive,
        features=config.features,
        adjust=adjust,
        categories=config.categories,
        missing=config.missing,
        columns=config.columns,
        decimal=config.decimal,
        sheet=config.sheet,
        encoding=config.encoding,
        patient=config.patient,
        min_size=config.min_size,
    )
    return example() if is_example(config.data) else cast(DataSource, config.data), layout


def left_out_words(left_out: dict[str, int]) -> str:
    if not left_out:
        return "No row was left out."
    reasons = ", ".join(f"{count:,} because {reason}" for reason, count in left_out.items())
    return f"{counted(sum(left_out.values()), 'row')} left out: {reasons}."


def with_notes(findings: Findings, config: RecordsConfig, cautions: Cautions, small_sites: list[str]) -> Findings:
    """Add what there is to say of the records."""
    if is_example(config.data):
        findings.title += " (synthetic example)"
        findings.text.append(_SYNTHETIC)
    findings.warn_first(*cautions.misleading)
    findings.warn(*cautions.warnings)
    findings.warn(*_still_held(config.out, small_sites), alert=True)
    findings.confidential += cautions.confidential
    return findings


def _still_held(out: str | None, small_sites: list[str]) -> list[str]:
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
