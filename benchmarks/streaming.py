"""`fairsift audit` on a small file and on long ones, against the least that each could take."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from common import FAIRSIFT, cost, show

from fairsift.data.demo import demo_table

PARQUET_MILLIONS, CSV_MILLIONS = 100, 20


def write_large(path: Path, writer_class: type, millions: int) -> None:
    rng, n, names = np.random.default_rng(0), 1_000_000, pa.array(["White", "Black", "Asian", "Hispanic", "Other"])
    columns = {"y": rng.integers(2, size=n), "decided": rng.integers(2, size=n), "unused": rng.integers(100, size=n)}
    table = pa.table({**columns, "group": names.take(rng.integers(5, size=n))})
    with writer_class(path, table.schema) as writer:
        for _ in range(millions):
            writer.write_table(table)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = demo_table(2000)
        small.assign(guess=np.where(small["credit_score"] > 650, "approved", "declined")).to_csv(
            Path(folder, "small.csv"), index=False
        )
        write_large(Path(folder, "large.parquet"), pq.ParquetWriter, PARQUET_MILLIONS)
        write_large(Path(folder, "large.csv"), pyarrow.csv.CSVWriter, CSV_MILLIONS)
        cases = {
            "2,000 rows of CSV, with the scan": (
                "dataset.path=small.csv dataset.target=decision dataset.favorable=approved "
                "dataset.prediction=guess dataset.sensitive=sex",
                "import mlflow, pandas",
            ),
            f"{CSV_MILLIONS} million rows of CSV": (
                "dataset.path=large.csv dataset.target=y dataset.prediction=decided dataset.sensitive=group",
                "import pandas; pandas.read_csv('large.csv', usecols=['y', 'decided', 'group'])",
            ),
            f"{PARQUET_MILLIONS} million rows of Parquet": (
                "dataset.path=large.parquet dataset.target=y dataset.prediction=decided dataset.sensitive=group",
                "import pandas; pandas.read_parquet('large.parquet', columns=['y', 'decided', 'group'])",
            ),
        }
        rows = []
        for name, (words, code) in cases.items():
            commands = ([*FAIRSIFT, "audit", *words.split()], [sys.executable, "-c", code])
            audit, floor = (
                min((cost(command, folder) for _ in range(3)), key=lambda c: c.seconds) for command in commands
            )
            rows.append(
                [
                    name,
                    audit.seconds,
                    audit.megabytes,
                    f"`{code.split('(')[0]}`",
                    floor.seconds,
                    audit.seconds / floor.seconds,
                ]
            )
    show(
        "`fairsift audit` on an existing store", ["File", "Seconds", "Peak MB", "Against", "Its seconds", "Ratio"], rows
    )


if __name__ == "__main__":
    main()
