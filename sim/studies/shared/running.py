"""One run from start to end: a study in, a `Run` and perhaps a folder out."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from sim.report.findings import ExitStatus, Findings
from sim.report.stored import write_layout
from sim.report.style import FORMATS, Style
from sim.report.tables import write_csv
from sim.report.words import counted
from sim.runtime.store import FILE, Store, open_store
from sim.studies.shared import folder as folders
from sim.studies.shared.caller import Caller
from sim.studies.shared.catalogue import VOCABULARY
from sim.studies.shared.earlier import store_to_fill, store_to_read
from sim.studies.shared.keys import Keys, RunConfig
from sim.studies.shared.occupancy import Occupancy, design_changes
from sim.studies.shared.replay import command
from sim.studies.shared.result import Run, open_run, page_files, write_answer, write_page
from sim.studies.shared.sources import Sources
from sim.studies.shared.study import Study
from sim.studies.shared.sweeps import CUSTOM, add_custom_figure
from sim.support.checks import InputError
from sim.support.lists import full_lists, names
from sim.version import __version__

# It has other processes fill a run's store, and returns a warning for each that failed.
Launch = Callable[[Path, Store], list[str]]


def execute(study: Study[RunConfig], caller: Caller, launch: Launch | None = None) -> Run:
    config = study.config
    out = None if config.out is None else Path(config.out).expanduser()
    recipe = folders.config_text(study.design.as_recipe(study.keys()))
    if config.dry_run:
        return _dry_run(study, caller, out, recipe)
    if out is not None or caller.always_writes:
        return _run_in_folder(study, caller, launch, out or folders.new_folder(config.study), recipe)
    if launch is not None:
        raise InputError("a launcher's jobs need a folder to write in, so give out")
    with open_store(None) as store:
        findings = _findings(study, store, caller)
        return Run(config.study, findings, recipe, store.contents(), sources=Sources.in_use(recipe, None))


def _dry_run(study: Study[RunConfig], caller: Caller, out: Path | None, recipe: str) -> Run:
    with store_to_read(out) if out and (out / FILE).exists() else nullcontext() as store:
        findings = study.preview(store)
    findings.vocabulary = VOCABULARY
    findings.warn(*study.cautions(), alert=True)
    if out and (changes := design_changes(out, recipe)):
        findings.warn(f"this run would replace the folder's design: {names(changes)}.", alert=True)
    caller.answered(findings)
    if findings.brief is not None:
        findings.table = findings.brief
    return Run(study.config.study, findings)


def _run_in_folder(study: Study[RunConfig], caller: Caller, launch: Launch | None, folder: Path, recipe: str) -> Run:
    name = study.config.study
    with folders.claimed(folder, name):
        caller.folder = folder
        release = _other_release(folder, recipe)
        stored = _stored_keys(folder) if release else set()
        with store_to_fill(folder) as store:
            occupancy = Occupancy.for_run(folder, name, caller.command, recipe, Sources.in_use(recipe, folder))
            warnings = launch(folder, store) if launch else []
            findings = _findings(study, store, caller)
            if stored and (count := min(len(stored - store.asked), len(store.keys() - stored))):
                warnings.append(
                    f"{counted(count, 'result')} that sharesim {release} stored here had to be computed afresh. "
                    "CHANGELOG.md says what has changed."
                )
        findings.warn(*warnings, alert=True)
        write_answer(name, findings, occupancy, with_page=study.config.report)
        caller.answered(findings)
        if study.config.report:
            may_fork = caller.owns_process and study.execution.count > 1
            caller.drawn(write_page(findings, occupancy, may_fork))
    return Run(name, findings, recipe, folder=folder)


def _other_release(folder: Path, recipe: str) -> str | None:
    """The other release that last ran this design in the folder, if any."""
    record = folders.read_record(folder)
    if record is None or record.versions.get("sharesim") == __version__ or design_changes(folder, recipe):
        return None
    return record.versions.get("sharesim")


def _stored_keys(folder: Path) -> set[str]:
    with open_store(folder) as store:
        return store.keys()


def _findings(study: Study[RunConfig], store: Store, caller: Caller) -> Findings:
    findings = study.run(store)
    if store.dropped:
        findings.warn(
            f"{counted(len(store.dropped), 'stored result')} rested on your own code, and could not be confirmed by "
            "running a part of it again, so that work was computed afresh. A file or a variable that the code reads "
            "may have changed.",
            alert=True,
        )
    findings.warn(*study.cautions(), alert=True)
    findings.command = caller.command
    findings.style = study.style
    try:
        add_custom_figure(study.config.study, findings)
    except InputError as error:
        # The answers are kept, and can be drawn with other columns.
        findings.errors.append(f"{error}. The run itself is done: to draw it, use redraw=FOLDER or run.plot.")
        findings.status = findings.status or ExitStatus.BAD_INPUT
    findings.full_lists = full_lists()
    findings.vocabulary = VOCABULARY
    if study.config.replay and findings.status is ExitStatus.BAD_INPUT:
        findings.status = ExitStatus.PART_FAILED
    return findings


def redraw(folder: Path, figure: Keys, caller: Caller) -> Run:
    """Draw a finished run again. Its figures keep the style that they had, but for the keys given."""
    run = open_run(folder)
    findings = run.findings
    earlier = findings.style.custom
    findings.style = findings.style.changed(figure)
    has_new_columns = findings.style.custom != earlier
    if has_new_columns:
        add_custom_figure(run.study, findings)
    with folders.claimed(folder, run.study):
        caller.folder = folder
        occupancy = Occupancy(folder, folders.existing_record(folder))
        # A picture in a format that is no longer asked for goes too, so that none is stale.
        pictures = [name for name in occupancy.record.files if _is_drawn(Path(name))]
        data = [f"{folders.FIGURES}/{CUSTOM}.csv"] if has_new_columns else []
        occupancy.make_room([*pictures, *data, *page_files(findings)])
        with occupancy.writing([folders.LAYOUT, *data]):
            if has_new_columns and findings.style.custom.is_given:
                write_csv(findings.items[0].data, folder / data[0])
            write_layout(findings, folder)
        findings.redrawn = _redraw_command(folder, findings.style)
        warnings = [*occupancy.warnings(), *write_page(findings, occupancy)]
    caller.answered(Findings("", ["The figures and the report were drawn again from the stored data."]))
    caller.drawn(warnings)
    run.status = ExitStatus.DONE.value
    return run


def _is_drawn(file: Path) -> bool:
    return file.parent.name == folders.FIGURES and file.suffix[1:] in FORMATS


def _redraw_command(folder: Path, style: Style) -> str:
    """With all of the style, also what earlier commands gave it."""
    usual = Style().as_keys()
    changed = {f"figure.{key}": value for key, value in style.as_keys().items() if value != usual[key]}
    return command({"redraw": str(folder), **changed})
