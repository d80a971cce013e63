"""Run the examples of the README and the docs with the `sharesim` on the path, each page in an empty folder.

    python .ci/examples.py [PAGE ...]     today's pages, by default all
    python .ci/examples.py --release      those of the last release, whose programs must keep working

A block marked `sh` is run, one marked `pycon` is a doctest, and one with `file=NAME` is written to that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAST_RELEASE = "28bd863"
# What CHANGELOG.md tells an upgrader to change, or says has been corrected: the release's text, and today's.
UPGRADES: dict[str, str] = {}


def blocks(text: str) -> list[tuple[str, str]]:
    return re.findall(r"^```([^\n]+)\n(.*?)^```$", text, re.M | re.S)


def pages_in(root: Path) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def run_page(root: Path, name: str, text: str) -> str:
    """Returns what went wrong, if anything."""
    names: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(root / "examples", "examples")
        sys.path[0] = os.fspath(Path.cwd())
        for kind, body in blocks(text):
            if " file=" in kind:
                path = Path(kind.partition(" file=")[2])
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(body, encoding="utf-8")
            elif kind == "sh":
                result = subprocess.run(["bash", "-exc", body], capture_output=True, text=True)
                if result.returncode:
                    return f"exit status {result.returncode}\n{result.stdout[-2000:]}{result.stderr}"
            elif kind == "pycon":
                test = doctest.DocTestParser().get_doctest(body, names, name, name, 0)
                flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
                if doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed:
                    return "an example gave another result"
                names = test.globs
    return ""


def as_released(page: Path) -> str:
    """A release's page after the upgrade steps, less the commands that write no named folder and that today's show."""
    text = page.read_text(encoding="utf-8")
    for then, now in UPGRADES.items():
        text = text.replace(then, now)
    todays = (body for each in pages_in(ROOT) for kind, body in blocks(each.read_text("utf-8")) if kind == "sh")
    shown = {line for body in todays for line in body.splitlines() if re.fullmatch(r"sharesim (?!.*out=)[^\\>]*", line)}
    return "\n".join(line for line in text.splitlines() if line not in shown)


def run_pages(root: Path, texts: dict[str, str]) -> None:
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        running = {name: pool.submit(run_page, root, name, text) for name, text in texts.items()}
        for name, outcome in running.items():
            print(f"{name}: {outcome.result() or 'passed'}", flush=True)
    if any(outcome.result() for outcome in running.values()):
        sys.exit(1)


def main(words: list[str]) -> None:
    if words != ["--release"]:
        pages = [Path(word) for word in words] or pages_in(ROOT)
        run_pages(ROOT, {page.name: page.read_text(encoding="utf-8") for page in pages})
        return
    command = ["git", "archive", LAST_RELEASE, "README.md", "docs", "examples"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        run_pages(Path(folder), {page.name: as_released(page) for page in pages_in(Path(folder))})


if __name__ == "__main__":
    main(sys.argv[1:])
