"""Run the examples of the README and the docs with the `sharesim` on the path, each page in an empty folder.

A block marked `sh` is run, one marked `pycon` is a doctest, and one with `file=NAME` is written to that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run_page(page: Path) -> None:
    shutil.copytree(ROOT / "examples", "examples")
    sys.path[0] = os.fspath(Path.cwd())
    names: dict[str, object] = {}
    for kind, body in re.findall(r"^```([^\n]+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S):
        if " file=" in kind:
            (path := Path(kind.partition(" file=")[2])).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(body, encoding="utf-8")
        elif kind == "sh":
            result = subprocess.run(["bash", "-exc", body], capture_output=True, text=True)
            if result.returncode:
                sys.exit(f"{page.name}: exit status {result.returncode}\n{result.stdout}{result.stderr}")
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, os.fspath(page), 0)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            if doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed:
                sys.exit(f"{page.name}: an example gave another result")
            names = test.globs


if __name__ == "__main__":
    pages = [Path(name).resolve() for name in sys.argv[1:]] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for page in pages:
        print(page.name, flush=True)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run_page(page)
