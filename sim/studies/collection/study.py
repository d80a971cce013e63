"""study=collection: run several recipes into one report. They share one store."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sim.report.findings import Findings, Item
from sim.report.words import counted
from sim.runtime.store import Store
from sim.studies.shared.keys import EVERY_RUN, KEYS, names, root
from sim.studies.shared.replay import command
from sim.studies.shared.study import DISAGREES, Failure, Study, describe_error, make_study, record_failures, study_class
from sim.support.checks import InputError
from sim.support.progress import progress

_OWN = ("study", "recipes", "out", "report", "figure", "replay")


class _Part(NamedTuple):
    """A recipe, with its study or the reason why it has none."""

    name: str
    command: str
    study: Study | Failure


class Collection(Study):
    def keys(self) -> Sequence[str]:
        """A key that is given goes to each recipe that takes it."""
        taken = {key for part in self.parts if isinstance(part.study, Study) for key in part.study.keys()}  # noqa: SIM118
        return ("recipes", *(key for key in KEYS if key in taken and key in map(root, self.design.keys)))

    @cached_property
    def parts(self) -> list[_Part]:
        if not self.config.recipes:
            raise InputError("study=collection needs recipes, a list of recipes' names or files")
        stems = [re.sub(r"[^\w-]", "_", Path(recipe).stem) for recipe in self.config.recipes]
        if len(set(stems)) < len(stems):
            raise InputError(f"recipes has two called {Counter(stems).most_common(1)[0][0]}; rename one")
        return list(map(self._part, stems, self.config.recipes))

    def _part(self, name: str, recipe: str) -> _Part:
        try:
            own = self.design.of_recipe(recipe, {})
            if (study := own.first.config.study) == "collection":
                raise InputError("a collection cannot hold another; list its recipes")
            taken = {*study_class(study)(own).keys(), *names(*EVERY_RUN)}.difference(_OWN)
            given = {key: value for key, value in self.design.values.items() if root(key) in taken}
            return _Part(
                name, command({"experiment": recipe} | given), make_study(self.design.of_recipe(recipe, given))
            )
        except InputError as error:
            replay = command(
                {"experiment": recipe} | {key: x for key, x in self.design.values.items() if key == "config_dir"}
            )
            return _Part(name, replay, Failure(f"{name}: {error}", replay, True))

    def prepare(self) -> None:
        if not any(isinstance(part.study, Study) for part in self.parts):
            raise InputError("; ".join(part.study.error for part in self.parts if isinstance(part.study, Failure)))

    def preview(self, store: Store | None) -> Findings:
        text = [
            f"{name}: {' '.join(study.preview(store).text)}" if isinstance(study, Study) else study.error
            for name, _, study in self.parts
        ]
        return Findings("Dry run", text)

    def refits(self) -> bool:
        return any(part.study.refits() for part in self.parts if isinstance(part.study, Study))

    def run(self, store: Store) -> Findings:
        findings, failures, rows = Findings("Model-sharing games: figures and tables", []), [], []
        with progress("Recipes", len(self.parts)) as advance:
            for part in self.parts:
                found = _outcome(part, store)
                advance(1)
                if isinstance(found, Failure):
                    failures.append(found)
                    rows.append((part.name, "", found.error, "", "failed", part.command))
                    continue
                status = {0: "done", DISAGREES: "disagrees"}.get(found.status, "failed")
                items = [_placed(item, part, found, k) for k, item in enumerate(found.items)]
                rows += [(part.name, item.name, item.title, item.kind, status, part.command) for item in items]
                findings.items += items
                findings.warnings += [f"{part.name}: {words}" for words in found.warnings]
                if status == "failed":
                    failures.append(Failure(f"{part.name}: {' '.join(found.errors[:2])}", part.command, False))
                elif status == "disagrees":
                    findings.status = DISAGREES
                    findings.errors.append(f"{part.name}: {' '.join(found.errors or found.text)}")
        findings.table = pd.DataFrame(rows, columns=["recipe", "item", "title", "kind", "status", "command"])
        findings.brief = findings.table[["recipe", "title", "kind", "status"]]
        kinds = Counter(item.kind for item in findings.items if item.kind)
        findings.text = [
            f"{counted(len(findings.items), 'item')} from {counted(len(self.parts) - len(failures), 'recipe')}. "
            + " ".join(f'{count} marked "{kind}".' for kind, count in kinds.items())
        ]
        if printed := [item.data["matches"] for item in findings.items if "matches" in item.data]:
            matches = pd.concat(printed)
            matched = "All" if matches.all() else f"ONLY {matches.sum():,} of the"
            findings.text.insert(0, f"{matched} {len(matches):,} printed numbers and answers match ours.")
        findings.summary = {"recipes": dict(zip(findings.table["recipe"], findings.table["status"], strict=True))}
        record_failures(findings, failures, len(self.parts), "recipes")
        return findings


def _outcome(part: _Part, store: Store) -> Findings | Failure:
    if isinstance(part.study, Failure):
        return part.study
    try:
        return part.study.run(store)
    except OSError:
        raise
    except Exception as error:
        message, bad_input = describe_error(error)
        return Failure(f"{part.name}: {message}", part.command, bad_input)


def _placed(item: Item, part: _Part, found: Findings, place: int) -> Item:
    """An item of an ordinary study goes under its recipe's name, and the first one carries the study's answer."""
    lead = "\n".join([*found.text, ""]) if not item.kind and place == 0 else ""
    return dataclasses.replace(
        item,
        name=f"{part.name}.{item.name}",
        section=item.section or f"{part.name}: {found.title}",
        caption=lead + item.caption,
        command=part.command,
    )
