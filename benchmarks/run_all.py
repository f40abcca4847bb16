"""Run every benchmark, or those named: python benchmarks/run_all.py audit_speed streaming"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).parent
    names = sys.argv[1:] or sorted(path.stem for path in folder.glob("*.py") if "__main__" in path.read_text())
    names = [name for name in names if name != "run_all"]
    # Each has a process of its own, so that none gains from another's imports or workers.
    statuses = [subprocess.run([sys.executable, folder / f"{name}.py"]).returncode for name in names]
    raise SystemExit(any(statuses))
