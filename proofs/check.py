"""Have Coq check every theorem in Statements.v: python proofs/check.py

It needs `coqc` and `coqdep`, and nothing but Python's and Coq's standard libraries. It writes nothing in this folder.
"""

import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

PROOFS = Path(__file__).parent
CITATIONS = PROOFS.parent / "sim" / "claims" / "proving" / "theorems.py"
THEOREMS_HEADING = "(** * Theorems *)"
# What Coq's own real numbers and classical logic rest on.
STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}
_UNPROVED = re.compile(r"\b(Admitted|admit|Axioms?|Parameters?|Conjectures?)\b")


class CheckFailed(Exception):
    """Something is not proved. The message says what."""


def stated_theorems(folder: Path) -> list[str]:
    _, _, theorems = (folder / "Statements.v").read_text(encoding="utf-8").partition(THEOREMS_HEADING)
    return re.findall(r"^Definition (\w+)", theorems, re.MULTILINE)


def cited_theorems() -> set[str]:
    by_claim = runpy.run_path(str(CITATIONS))["THEOREMS"]
    return {name for names in by_claim.values() for name in names}


def check_text(folder: Path, cited: Collection[str]) -> None:
    """The faults that show without Coq."""
    stated = stated_theorems(folder)
    for name in sorted(cited):
        if name not in stated:
            raise CheckFailed(f"a claim cites the theorem {name}, which is not in Statements.v")
    texts = {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.v"))}
    for file, text in texts.items():
        if unproved := _UNPROVED.search(text):
            raise CheckFailed(f"{file} has {unproved[0]}")
    for name in stated:
        if not any(f"Theorem {name}_proof " in text for text in texts.values()):
            raise CheckFailed(f"the theorem {name} has no proof")


def run_in(build: Path, program: str, *arguments: str) -> str:
    if shutil.which(program) is None:
        raise CheckFailed(f"{program} is not installed. On Debian it is in the package coq")
    done = subprocess.run([program, "-R", ".", "Sharing", *arguments], cwd=build, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise CheckFailed(f"{program} {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def compile_files(folder: Path, build: Path, wanted: Collection[str]) -> None:
    """Copy the folder's files into `build`, and there compile those wanted and all that they need."""
    for path in folder.glob("*.v"):
        shutil.copy(path, build)
    for file in run_in(build, "coqdep", "-sort", *wanted).split():
        run_in(build, "coqc", file)


def assumptions(build: Path, modules: Collection[str], theorems: Collection[str]) -> set[str]:
    """Coq confirms that each proof is of its statement, and lists all that the proofs assume."""
    proofs = "".join(f", ({name}_proof : Statements.{name})" for name in theorems)
    audit = f"Require Import {' '.join(modules)}.\nDefinition proofs := (tt{proofs}).\nPrint Assumptions proofs.\n"
    (build / "Audit.v").write_text(audit, encoding="utf-8")
    _, *lines = run_in(build, "coqc", "Audit.v").splitlines()
    return {line.split()[0] for line in lines if line[:1].strip()}


def check(folder: Path, cited: Collection[str]) -> str:
    check_text(folder, cited)
    theorems = stated_theorems(folder)
    files = sorted(folder.glob("*.v"))
    with tempfile.TemporaryDirectory() as scratch:
        compile_files(folder, Path(scratch), [path.name for path in files])
        assumed = assumptions(Path(scratch), [path.stem for path in files], theorems)
    if foreign := assumed - STANDARD_AXIOMS:
        raise CheckFailed(f"the proofs assume {', '.join(sorted(foreign))}")
    return (
        f"Coq checked {len(theorems)} theorems: {', '.join(theorems)}.\n"
        f"They assume only the standard library's {', '.join(sorted(assumed))}."
    )


if __name__ == "__main__":
    try:
        print(check(PROOFS, cited_theorems()))
    except CheckFailed as failure:
        sys.exit(f"Not proved: {failure}")
