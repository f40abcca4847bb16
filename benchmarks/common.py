"""What the benchmarks share. Each prints Markdown tables, with ratios to peers timed in the same run."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from hydra.utils import instantiate
from omegaconf import OmegaConf

ROOT = Path(__file__).resolve().parents[1]
FAIRSIFT = [sys.executable, "-m", "fairsift"]
STUDY_SETS = ("adult", "bank", "compas", "german")
STUDY_MODELS = ("logit", "rf", "svc", "mlp", "knn")

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.pop("MLFLOW_TRACKING_URI", None)  # benchmark runs belong in scratch stores


def model(name: str) -> Any:
    return instantiate(OmegaConf.load(ROOT / "conf" / "model" / f"{name}.yaml"), _convert_="all")


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The best of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of a process and its children together
    output: str


def cost(command: list[str], folder: str | Path, environment: dict[str, str] | None = None) -> Cost:
    log = Path(folder, "benchmark.log")
    started, peak = time.perf_counter(), 0
    with log.open("w") as file:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=file, stderr=subprocess.STDOUT)
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            except psutil.Error:
                continue  # a child ended while it was being measured
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{command} exited with {process.returncode}:\n{log.read_text()[-3000:]}")
    return Cost(time.perf_counter() - started, peak / 1e6, log.read_text())


def show(title: str, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    names = list(header)
    print(f"\n### {title}\n\n| {' | '.join(names)} |\n|{'---|' * len(names)}")
    for row in rows:
        print(f"| {' | '.join(_cell(value) for value in row)} |", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"
