"""One run from start to end: request in, files out."""

import shlex
from contextlib import nullcontext
from pathlib import Path

import yaml

from sim.model.checks import InputError
from sim.model.files import write_json, write_text
from sim.montecarlo.store import FILE, open_store
from sim.report import terminal
from sim.report.findings import Findings
from sim.report.page import read_report, write_report
from sim.report.tables import text_columns, write_csv, write_xlsx
from sim.studies import folder as folders
from sim.studies.composing import resolved
from sim.studies.recipes import find_recipe, read_recipe
from sim.studies.request import Request
from sim.studies.schema import GRID_KEYS, root
from sim.studies.study import DONE, Study, make_study

_MODEL_KEYS = (*GRID_KEYS, "learner")


class Stopped(Exception):
    """A run that has a folder was stopped by `cause`. `resume` is the command that goes on with it."""

    def __init__(self, cause: BaseException, resume: str) -> None:
        self.cause, self.resume = cause, resume


def run(request: Request, config_dir: Path | None, words: list[str]) -> int:
    """Carry out the request, and return the exit status. `words` is the command line as it was typed."""
    if "redraw" in request.keys:
        return _redraw(request)
    study = make_study(_with_recipe(request, config_dir))
    config = study.config
    out = None if config.out is None else Path(config.out).expanduser()
    if config.dry_run:
        with open_store(out) if out and (out / FILE).exists() else nullcontext() as store:
            terminal.show(study.preview(store))
        return DONE
    folder = out or folders.new_folder(config.study)
    with folders.claimed(folder, config.study):
        try:
            findings = _run_in(folder, study, shlex.join(["sharesim", *words]))
        except (KeyboardInterrupt, OSError) as error:
            raise Stopped(error, shlex.join(["sharesim", *words, *([] if out else [f"out={folder}"])])) from error
    terminal.show(findings, folder)
    return findings.status


def _with_recipe(request: Request, config_dir: Path | None) -> Request:
    """With no recipe and no model key, a run repeats what its folder holds, or else is the default sweep."""
    name, out = request.values.pop("experiment", None), request.values.get("out")
    if name is None and "study" not in request.keys and not any(root(key) in _MODEL_KEYS for key in request.keys):
        stored = Path(out or "").expanduser()
        repeats = out and folders.read_record(stored) and (stored / folders.CONFIG).exists()
        name = str(stored / folders.CONFIG) if repeats else "default"
    elif name is None and request.values.get("study") == "validate":
        name = None if any(root(key) in _MODEL_KEYS for key in request.keys) else "default"
    return request if name is None else request.over(read_recipe(find_recipe(name, config_dir)))


def _run_in(folder: Path, study: Study, command: str) -> Findings:
    name, keys = study.config.study, resolved(study.request, study.settings[0], study.keys())
    with open_store(folder) as store:
        folders.write_record(folder, name, command)
        config = yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
        write_text(folder / folders.CONFIG, config)
        findings = study.run(store)
    write_csv(findings.table, folder / folders.RESULTS)
    if findings.sheets:
        write_xlsx(findings.sheets, folder / "results.xlsx")
    write_json(folder / folders.SUMMARY, {"study": name, "exit_status": findings.status, **findings.summary})
    findings.command = command
    write_report(findings, folder)
    folders.write_record(folder, name, command, text_columns(findings.table))
    return findings


def _redraw(request: Request) -> int:
    if request.keys != ["redraw"] or request.values["redraw"] is None:
        raise InputError("redraw takes a run's folder, and no other key")
    folder = Path(request.values["redraw"]).expanduser()
    record = folders.existing_record(folder)
    if not record["finished"]:
        raise InputError(
            f"the run in {folder} is unfinished. Finish it with {shlex.join(['sharesim', f'out={folder}'])}"
        )
    with folders.claimed(folder, record["study"]):
        write_report(read_report(folder), folder)
    terminal.show(Findings("", ["The figures and the report were drawn again from the stored data."]), folder)
    return DONE
