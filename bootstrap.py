"""Set up .venv with the tested versions, then run sharesim or its tests.

python bootstrap.py run [key=value ...]
python bootstrap.py test [pytest's arguments]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Nothing is built from source but this checkout, and the one package of plain Python that has no wheel.
WHEELS = ["--only-binary", ":all:", "--no-binary", "antlr4-python3-runtime", "--no-binary", "sharesim"]


def set_up(extras: str) -> None:
    """Install, unless these very requirements are installed already."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed{extras}-{hashlib.sha256(requirements + bytes(ROOT)).hexdigest()[:16]}"
    if stamp.exists():
        return
    print("Setting up .venv ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    install(["pip", "install", "--disable-pip-version-check", "uv"])
    install(["uv", "pip", "install", "--compile-bytecode", "--python", str(PYTHON), "-e", f".{extras}"])
    stamp.touch()


def install(words: list[str]) -> None:
    """At the tested versions; or, if one of them has no wheel for this machine, at the newest that have one."""
    command = [str(PYTHON), "-m", *words, "--quiet", *WHEELS]
    if not subprocess.run([*command, "--constraint", "constraints.txt"], cwd=ROOT).returncode:
        return
    print(
        "The tested versions in constraints.txt could not be installed; one may have no wheel for this machine. "
        "Trying unpinned versions, which have not been tested together ...",
        file=sys.stderr,
    )
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit("The installation failed; see the messages above.")


def main(action: str = "", *arguments: str) -> int:
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit("sharesim needs Python 3.11 to 3.14.")
    if action not in ("run", "test"):
        sys.exit(__doc__)
    set_up("[dev]" if action == "test" else "")
    if action == "test":
        os.chdir(ROOT)
    module = ["sim"] if action == "run" else ["pytest", "-q", "-n", "auto", "--maxprocesses", "4"]
    command = [str(PYTHON), "-m", *module, *arguments]
    if os.name != "nt":
        # Signals then reach the command itself.
        os.execv(PYTHON, command)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
