"""study=collection: run several recipes into one report. They share one store."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sim.report.findings import ExitStatus, Findings, Item
from sim.report.words import counted
from sim.runtime.store import Store
from sim.studies.collection.keys import CollectionConfig
from sim.studies.shared.catalogue import KEYS, study_class
from sim.studies.shared.keys import EVERY_RUN, RecordsConfig, RunConfig, root
from sim.studies.shared.replay import command
from sim.studies.shared.study import FailedPart, Study, make_study, record_failures
from sim.support.checks import Failure, InputError
from sim.support.labels import Word
from sim.support.lists import names
from sim.support.progress import progress

# These keys are the collection's own, and do not go to its recipes.
_OWN = ("study", "recipes", "out", "report", "figure", "replay")


class _RecipeStatus(Word):
    DONE = "done"
    DISAGREES = "disagrees"
    FAILED = "failed"


_STATUSES = {ExitStatus.DONE: _RecipeStatus.DONE, ExitStatus.DISAGREES: _RecipeStatus.DISAGREES}


class _Recipe(NamedTuple):
    """A recipe with the command that runs it alone, and its study or the reason why it has none."""

    name: str
    command: str
    study: Study[RunConfig] | Failure
    # Its error may then quote a record.
    reads_records: bool


class CollectionStudy(Study[CollectionConfig]):
    def keys(self) -> Sequence[str]:
        """A key that is given goes to each recipe that takes it."""
        taken = {key for study in self._studies for key in study.keys()}  # noqa: SIM118
        given = set(map(root, self.design.keys))
        return ("recipes", *(key for key in KEYS if key in taken and key in given))

    def prepare(self) -> None:
        if not self._studies:
            raise InputError("; ".join(study.message for _, _, study, _ in self._recipes if isinstance(study, Failure)))

    def preview(self, store: Store | None) -> Findings:
        text = [
            study.message if isinstance(study, Failure) else f"{name}: {' '.join(study.preview(store).text)}"
            for name, _, study, _ in self._recipes
        ]
        return Findings("Dry run", text)

    def run(self, store: Store) -> Findings:
        findings = Findings("Model-sharing games: figures and tables", [])
        failed = []
        rows = []
        with progress("Recipes", len(self._recipes)) as advance:
            for recipe in self._recipes:
                own = _run_recipe(recipe, store)
                advance(1)
                if isinstance(own, Failure):
                    if recipe.reads_records:
                        findings.confidential.append(own.message)
                        own = own._replace(message=f"{recipe.name}: its error may quote a record, so no file has it.")
                    failed.append(FailedPart(own, recipe.command))
                    rows.append((recipe.name, "", own.message, "", _RecipeStatus.FAILED.value, recipe.command))
                    continue
                status = _STATUSES.get(own.status, _RecipeStatus.FAILED)
                items = list(_as_part(recipe, own))
                rows += [
                    (recipe.name, item.name, item.title, item.kind, status.value, recipe.command) for item in items
                ]
                findings.items += items
                findings.warnings += [f"{recipe.name}: {words}" for words in own.warnings]
                findings.confidential += [f"{recipe.name}: {words}" for words in own.confidential]
                if status is _RecipeStatus.FAILED:
                    failure = Failure(f"{recipe.name}: {' '.join(own.errors[:2])}", bad_input=False)
                    failed.append(FailedPart(failure, recipe.command))
                elif status is _RecipeStatus.DISAGREES:
                    findings.status = ExitStatus.DISAGREES
                    findings.errors.append(f"{recipe.name}: {' '.join(own.errors or own.text)}")
        findings.table = pd.DataFrame(rows, columns=["recipe", "item", "title", "kind", "status", "command"])
        findings.brief = findings.table[["recipe", "title", "kind", "status"]]
        findings.text = [" ".join(_text(findings.items, len(self._recipes) - len(failed)))]
        findings.summary = {"recipes": dict(zip(findings.table["recipe"], findings.table["status"], strict=True))}
        record_failures(findings, failed, len(self._recipes), "recipes")
        return findings

    @property
    def _studies(self) -> list[Study[RunConfig]]:
        return [recipe.study for recipe in self._recipes if isinstance(recipe.study, Study)]

    @cached_property
    def _recipes(self) -> list[_Recipe]:
        if not self.config.recipes:
            raise InputError("study=collection needs recipes, a list of recipes' names or files")
        stems = [re.sub(r"[^\w-]", "_", Path(recipe).stem) for recipe in self.config.recipes]
        if len(set(stems)) < len(stems):
            raise InputError(f"recipes has two called {Counter(stems).most_common(1)[0][0]}; rename one")
        return list(map(self._prepared, stems, self.config.recipes))

    def _prepared(self, name: str, recipe: str) -> _Recipe:
        reads_records = False
        try:
            as_written = self.design.of_recipe(recipe, {})
            reads_records = isinstance(as_written.first.config, RecordsConfig)
            kind = study_class(as_written.first.config.study)
            if kind is CollectionStudy:
                raise InputError("a collection cannot hold another; list its recipes")
            taken = {*kind(as_written).keys(), *EVERY_RUN}.difference(_OWN)
            given = {key: value for key, value in self.design.values.items() if root(key) in taken}
            study = make_study(self.design.of_recipe(recipe, given))
            return _Recipe(name, command({"experiment": recipe} | given), study, reads_records)
        except InputError as error:
            folder = {key: value for key, value in self.design.values.items() if key == "config_dir"}
            failure = Failure(f"{name}: {error}", bad_input=True)
            return _Recipe(name, command({"experiment": recipe} | folder), failure, reads_records)


def _run_recipe(recipe: _Recipe, store: Store) -> Findings | Failure:
    if isinstance(recipe.study, Failure):
        return recipe.study
    try:
        return recipe.study.run(store)
    except OSError:
        raise
    except Exception as error:
        message, bad_input = Failure.of(error)
        return Failure(f"{recipe.name}: {message}", bad_input)


def _as_part(recipe: _Recipe, own: Findings) -> Iterator[Item]:
    """An item of an ordinary study goes under its recipe's name, and the first one carries the study's answer."""
    for place, item in enumerate(own.items):
        lead = "\n".join([*own.text, ""]) if not item.kind and place == 0 else ""
        yield dataclasses.replace(
            item,
            name=f"{recipe.name}.{item.name}",
            section=item.section or f"{recipe.name}: {own.title}",
            caption=lead + item.caption,
            command=recipe.command,
            leads=False,
        )


def _text(items: list[Item], recipes: int) -> Iterator[str]:
    printed = [item.data["matches"] for item in items if "matches" in item.data]
    if printed:
        matches = pd.concat(printed)
        how_many = "All" if matches.all() else f"ONLY {matches.sum():,} of the"
        yield f"{how_many} {len(matches):,} printed numbers and answers match ours."
    kinds = Counter(item.kind for item in items if item.kind)
    whole = f"This report has {counted(len(items), 'item')} from {counted(recipes, 'recipe')}"
    if not kinds:
        yield f"{whole}."
    elif len(items) > 1 and kinds[items[0].kind] == len(items):
        yield f'{whole}, all marked "{items[0].kind}".'
    else:
        marked = [f'{count} marked "{kind}"' for kind, count in kinds.items()]
        yield f"{whole}: {names(marked)}."
