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


def set_up(extras: str) -> None:
    """Install, unless these very requirements are installed already."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed{extras}-{hashlib.sha256(requirements + bytes(ROOT)).hexdigest()[:16]}"
    if stamp.exists():
        return
    print("Setting up .venv ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pinned = ["--quiet", "--constraint", "constraints.txt"]
    for command in (
        ["pip", "install", *pinned, "--disable-pip-version-check", "uv"],
        ["uv", "pip", "install", *pinned, "--compile-bytecode", "--python", str(PYTHON), "-e", f".{extras}"],
    ):
        if subprocess.run([PYTHON, "-m", *command], cwd=ROOT).returncode:
            sys.exit("The installation failed; see the messages above.")
    stamp.touch()


def main(action: str = "", *arguments: str) -> int:
    if not (3, 11) <= sys.version_info < (3, 14):
        sys.exit("sharesim needs Python 3.11, 3.12 or 3.13.")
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
