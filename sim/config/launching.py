"""A multirun whose jobs one of Hydra's launchers runs. Each fills a store, and the run gathers those into its own."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus, setup_globals
from hydra.experimental.callback import Callback
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from sim.config.composing import Composed
from sim.config.layering import config_dir
from sim.config.request import Request
from sim.config.source import hydras_errors, loader
from sim.runtime import transport
from sim.runtime.store import FILE, Store, open_store
from sim.studies.shared.caller import Caller
from sim.studies.shared.keys import Keys
from sim.studies.shared.replay import escaped, escaped_values, written
from sim.studies.shared.running import execute
from sim.studies.shared.study import make_study
from sim.support.checks import InputError, suggestion


def launcher(design: Composed) -> "Launcher | None":
    """None for Hydra's basic launcher, whose jobs the run does itself."""
    name = design.request.hydra.get("hydra/launcher", "basic")
    return None if name == "basic" else Launcher(design, name)


class Launcher:
    """One of Hydra's launchers, for the jobs of one design. A wrong name or key is refused before any work."""

    def __init__(self, design: Composed, name: str) -> None:
        setup_globals()
        self._design = design
        self._name = name
        folder = config_dir(design.values)
        self._loader = loader([folder] if folder else [])
        known = self._loader.get_group_options("hydra/launcher")
        if name not in known:
            raise InputError(
                f"hydra/launcher={name} is not installed; these are: {', '.join(known)}.{suggestion(name, known)} For "
                "joblib, submitit_local and submitit_slurm, run pip install '.[launchers]' in sharesim's checkout"
            )
        if not design.request.multirun:
            raise InputError(f"hydra/launcher={name} runs the jobs of a multirun, so add -m")
        self._config(Path())
        self._subdirs = self._folders_of_jobs()

    def __call__(self, folder: Path, store: Store) -> list[str]:
        """Run the jobs, and gather their results into the run's store. It returns a warning for each that failed."""
        failures = []
        for number, job in enumerate(self._launch(self._config(folder))):
            if job.status == JobStatus.COMPLETED:
                with open_store(Path(job.return_value).parent) as theirs:
                    store.absorb(theirs.contents())
            else:
                # Its public `return_value` would print the error and raise it.
                cause = repr(job._return_value)
                failures.append(f"the launcher's job {number} failed ({cause}), so its work was done here.")
        return failures

    def _folders_of_jobs(self) -> list[str]:
        """A job's Hydra config has none of its keys, so `hydra.sweep.subdir` is resolved here."""
        pattern = self._design.request.hydra.get("hydra.sweep.subdir", "jobs/${hydra.job.num}")
        subdirs = []
        for number, point in enumerate(self._design.multirun()):
            swept = sorted(f"{key.removesuffix('.name')}={written(value)}" for key, value in point.swept.items())
            job = {"num": number, "id": number, "override_dirname": escaped(",".join(swept))}
            subdirs.append(self._design.resolved_at(point, pattern, job))
        if len(set(subdirs)) < len(subdirs):
            raise InputError(f"hydra.sweep.subdir={pattern} gives two jobs one folder. Put ${{hydra.job.num}} in it")
        return subdirs

    def _config(self, folder: Path) -> DictConfig:
        keys = self._design.request.hydra
        own = [key for key in keys if key.startswith(("hydra/", "hydra.launcher"))]
        overrides = [f"{key}={written(keys[key])}" for key in own]
        overrides.append(f"hydra.sweep.dir={written(escaped(str(folder.absolute())))}")
        overrides += ["hydra.job.name=sharesim", "hydra.job.chdir=false"]
        with hydras_errors(f"hydra/launcher={self._name}"):
            return self._loader.load_configuration("config", overrides, RunMode.MULTIRUN)

    def _launch(self, config: DictConfig) -> Sequence[JobReturn]:
        with transport.users_code_by_value():
            calls = [transport.pack(_run_job, _job_keys(point.given)) for point in self._design.multirun()]
        with _logging_restored():
            plugin = Plugins.instance().instantiate_launcher(
                hydra_context=HydraContext(self._loader, Callback()),  # type: ignore[arg-type]
                task_function=lambda job: transport.run(calls[job.point]),
                config=config,
            )
            subdirs = [f"hydra.sweep.subdir={written(escaped(subdir))}" for subdir in self._subdirs]
            jobs = [[f"+point={number}", subdir] for number, subdir in enumerate(subdirs)]
            return plugin.launch(jobs, initial_job_idx=0)


@contextmanager
def _logging_restored() -> Iterator[None]:
    """Launchers set up logging for the whole process."""
    handlers = logging.root.handlers[:]
    level = logging.root.level
    try:
        yield
    finally:
        logging.root.handlers[:] = handlers
        logging.root.level = level


def _job_keys(given: Keys) -> Keys:
    """The launcher provides the cores, so a job takes one unless told otherwise."""
    return {"jobs": 1} | escaped_values(given) | {"report": False}


def _run_job(keys: Keys) -> str:
    from hydra.core.hydra_config import HydraConfig

    folder = Path(HydraConfig.get().runtime.output_dir)
    execute(make_study(Composed(Request(keys | {"out": escaped(str(folder))}))), Caller("a launcher's job"))
    return str(folder / FILE)
