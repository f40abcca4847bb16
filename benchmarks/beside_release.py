"""Commands and the plain audit, beside an earlier release that git unpacks into a scratch folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import FAIRSIFT, ROOT, cost, show

RELEASE = "62c8153"  # 0.1.0
FILE = ["dataset.target=y", "dataset.sensitive=group"]
PLAIN_AUDIT = """
import timeit, numpy, pandas, fairsift
rng = numpy.random.default_rng(0)
y, decided = rng.integers(2, size=(2, {0}))
groups = pandas.Series(rng.choice(list('abcde'), {0}))
print(min(timeit.repeat(lambda: fairsift.audit(y, decided, sensitive_features=groups), number=1, repeat=50)))
"""


def planted(n_rows: int, n_columns: int, n_groups: int) -> pd.DataFrame:
    """Half of the groups are marked down, and the first column tells which. So there is a gap to search on."""
    rng = np.random.default_rng(0)
    group, table = rng.integers(n_groups, size=n_rows), pd.DataFrame(rng.normal(size=(n_rows, n_columns)))
    table[0] += 3 * (group % 2)
    odds = 1.5 + table.iloc[:, 1:9].sum(axis=1) - 3 * (group % 2)
    return (
        table.round(3).add_prefix("x").assign(group=[f"g{g}" for g in group], y=(rng.logistic(size=n_rows) < odds) * 1)
    )


def run(words: list[str], environment: dict[str, str]) -> float:
    """On a store that does not exist yet."""
    with tempfile.TemporaryDirectory() as folder:
        return cost([*FAIRSIFT, "run", *words], folder, environment).seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE, "src", "conf"], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
        ours, before = dict(os.environ), {**os.environ, "PYTHONPATH": f"{folder}/src"}
        planted(5000, 500, 2).to_csv(wide := Path(folder, "wide.csv"), index=False)
        planted(1250, 12, 20).to_csv(many := Path(folder, "many.csv"), index=False)

        rows = []
        for name, words in {
            "demo": [],
            "adult": ["dataset=adult"],
            "500 columns": [f"dataset.path={wide}", *FILE],
        }.items():
            # In turns, so that a slow spell of the machine does not fall on one side.
            now, then = np.min(
                [[run(words, side) for side in (ours, before)] for _ in range(1 if "columns" in name else 3)], axis=0
            )
            rows.append([f"The default run: {name}", now, then, now / then])
        for n in (10_000, 1_000_000):
            script = [sys.executable, "-c", PLAIN_AUDIT.format(n)]
            now, then = (float(cost(script, folder, side).output) for side in (ours, before))
            rows.append([f"`fairsift.audit` on {n:,} rows", now, then, now / then])
        show("Seconds, beside the release", ["Job", "Now", RELEASE, "Ratio"], rows)

        default, every = (run([f"dataset.path={many}", *FILE, f"mitigation={m}"], ours) for m in ("search", "all"))
        header = ["The default run", "`mitigation=all`", "Ratio"]
        show("Seconds on 1,250 rows with 20 groups", header, [[default, every, every / default]])


if __name__ == "__main__":
    main()
