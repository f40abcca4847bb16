"""Set up this checkout's virtual environment if need be, then run a module in it.

python scripts/bootstrap.py fairsift run
python scripts/bootstrap.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "constraints.txt"


def install(extras: str) -> None:
    """Does nothing, and so needs no network, once these versions are installed."""
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()).hexdigest()
    stamp = ENVIRONMENT / "installed.txt"
    if stamp.exists() and stamp.read_text() in (recipe + extras, f"{recipe}[dev]"):
        return
    print(f"Installing into {ENVIRONMENT}. This happens once, and takes a few minutes.", file=sys.stderr)
    if not stamp.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", PINS.name, "--editable", f".{extras}"]
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit("The installation failed. Put right what pip reports above, and run this again.")
    stamp.write_text(recipe + extras)


def main() -> None:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"fairsift needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    install("[lime]" if sys.argv[1] == "fairsift" else "[dev]")
    command = [str(PYTHON), "-m", *sys.argv[1:]]
    if os.name == "nt":  # where exec would return to the shell at once
        sys.exit(subprocess.run(command).returncode)
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
