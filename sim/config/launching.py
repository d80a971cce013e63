"""A multirun whose jobs one of Hydra's launchers runs. Each fills a store, and the run gathers those into its own."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus, setup_globals
from hydra.types import HydraContext, RunMode

from sim.config.composing import Composed, config_dir
from sim.config.interpolation import escaped, is_name
from sim.config.request import Request
from sim.config.source import hydras_errors, loader
from sim.runtime import transport
from sim.runtime.store import FILE, Store, open_store
from sim.studies.shared.caller import Caller
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import written
from sim.studies.shared.running import execute
from sim.studies.shared.study import make_study
from sim.support.checks import InputError, suggestion


def launcher(design: Composed) -> Callable[[Path, Store], list[str]] | None:
    """What launches the jobs, given the run's folder and store. It returns a warning for each job that failed."""
    keys = design.request.hydra
    if (name := keys.get("hydra/launcher", "basic")) == "basic":
        return None
    setup_globals()
    configs = loader(list(filter(None, [config_dir(design.values)])))
    if name not in (known := configs.get_group_options("hydra/launcher")):
        raise InputError(
            f"hydra/launcher={name} is not installed; these are: {', '.join(known)}.{suggestion(name, known)} For "
            "joblib, submitit_local and submitit_slurm, run pip install '.[launchers]' in sharesim's checkout"
        )
    if not design.request.multirun:
        raise InputError(f"hydra/launcher={name} runs the jobs of a multirun, so add -m")
    overrides = [
        f"{key}={written(value)}" for key, value in keys.items() if key.startswith(("hydra/", "hydra.launcher"))
    ]
    subdir = keys.get("hydra.sweep.subdir", "jobs/${hydra.job.num}")

    def composed(folder: Path) -> Any:
        places = {"hydra.sweep.dir": escaped(str(folder.absolute())), "hydra.sweep.subdir": subdir}
        quoted = [f"{key}={QuotedString(text, Quote.single).with_quotes()}" for key, text in places.items()]
        with hydras_errors(f"hydra/launcher={name}"):
            return configs.load_configuration(
                "config", [*overrides, *quoted, "hydra.job.name=sharesim"], RunMode.MULTIRUN
            )

    def launch(folder: Path, store: Store) -> list[str]:
        from hydra._internal.callbacks import Callbacks

        config, handlers, level = composed(folder), logging.root.handlers[:], logging.root.level
        with transport.users_code_by_value():
            calls = [transport.pack(_run_job, _job_keys(setting.given)) for setting in design.settings()]
        context = HydraContext(configs, Callbacks(config))
        try:
            chosen = Plugins.instance().instantiate_launcher(
                hydra_context=context, task_function=lambda job: transport.run(calls[job.point]), config=config
            )
            jobs = chosen.launch([[f"+point={k}"] for k in range(len(calls))], initial_job_idx=0)
        finally:
            # Launchers set up logging for the whole process.
            logging.root.handlers[:], logging.root.level = handlers, level
        failures = []
        for k, job in enumerate(jobs):
            if job.status == JobStatus.COMPLETED:
                with open_store(Path(job.return_value).parent) as theirs:
                    store.absorb(theirs.contents())
            else:
                failures.append(f"the launcher's job {k} failed ({job._return_value!r}), so its work was done here.")
        return failures

    composed(Path())  # A wrong key of the launcher's is refused before any work.
    return launch


def _job_keys(given: Keys) -> Keys:
    """The launcher provides the cores, so a job takes one unless told otherwise."""
    return (
        {"jobs": 1}
        | {key: value if is_name(key) else escaped(value) for key, value in given.items()}
        | {"report": False}
    )


def _run_job(keys: Keys) -> str:
    from hydra.core.hydra_config import HydraConfig

    folder = Path(HydraConfig.get().runtime.output_dir)
    execute(make_study(Composed(Request(keys | {"out": escaped(str(folder))}))), Caller("a launcher's job"))
    return str(folder / FILE)
