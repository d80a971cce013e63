"""One run from start to end: a study in, a `Run` and perhaps a folder out."""

import dataclasses
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from sim.report.findings import Findings
from sim.report.stored import write_layout
from sim.report.style import make_style
from sim.runtime.store import FILE, Store, open_store
from sim.studies.shared import folder as folders
from sim.studies.shared.caller import Caller
from sim.studies.shared.keys import Keys
from sim.studies.shared.result import Run, open_run, write_answer, write_page
from sim.studies.shared.study import BAD_INPUT, PART_FAILED, Study
from sim.support.checks import InputError

_REFITTED = (
    "sharesim 0.1 stored results here that came from scikit-learn's ridge, lasso or Huber, from the logistic task, or "
    "from a plug-in. They are not merged with this version's, so they were computed afresh."
)

Launch = Callable[[Path, Store], list[str]]


def execute(study: Study, caller: Caller, launch: Launch | None = None) -> Run:
    """`launch` has other processes fill the store first."""
    config = study.config
    out = None if config.out is None else Path(config.out).expanduser()
    recipe = folders.config_text(study.design.as_recipe(study.keys()))
    if config.dry_run:
        with open_store(out) if out and (out / FILE).exists() else nullcontext() as stored:
            findings = study.preview(stored)
        caller.answered(findings)
        findings.table = findings.table if findings.brief is None else findings.brief
        return Run(config.study, findings)
    if out is None and not caller.always_writes:
        if launch is not None:
            raise InputError("a launcher's jobs need a folder to write in, so give out")
        with open_store(None) as store:
            return Run(config.study, _findings(study, store, caller), recipe, store.contents())
    folder = out or folders.new_folder(config.study)
    with folders.claimed(folder, config.study):
        caller.folder = folder
        with open_store(folder) as store:
            occupancy = folders.Occupancy(folder, config.study, caller.command, recipe)
            notes = [*(launch(folder, store) if launch else ()), occupancy.version_warning()]
            if occupancy.before and occupancy.before["versions"].get("sharesim") == "0.1.0" and study.refits():
                notes.append(_REFITTED)
            findings = _findings(study, store, caller)
        findings.warn(*filter(None, notes), alert=True)
        write_answer(config.study, findings, folder, occupancy)
        caller.answered(findings)
        if config.report:
            caller.drawn(write_page(findings, folder))
    return Run(config.study, findings, recipe, folder=folder)


def _findings(study: Study, store: Store, caller: Caller) -> Findings:
    findings = study.run(store)
    findings.command, findings.style = caller.command, study.style
    if study.config.replay and findings.status == BAD_INPUT:
        findings.status = PART_FAILED
    return findings


def redraw(folder: Path, figure: Keys, caller: Caller) -> Run:
    """The figures keep the style that they had, but for the keys given."""
    record = folders.existing_record(folder)
    found = open_run(folder)
    with folders.claimed(folder, record["study"]):
        caller.folder, findings = folder, found.findings
        findings.style = make_style(dataclasses.asdict(findings.style) | figure)
        write_layout(findings, folder)
        warnings = write_page(findings, folder)
    caller.answered(Findings("", ["The figures and the report were drawn again from the stored data."]))
    caller.drawn(warnings)
    found.status = 0
    return found
