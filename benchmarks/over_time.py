"""The alarm over time: how often it is false, and how soon it is raised."""

import sys

import numpy as np
from common import show

from fairsift.detection import AuditSettings
from fairsift.detection.probing.followed import MAIN_METRICS
from fairsift.detection.probing.timeline import Timeline
from fairsift.metrics import METRICS
from fairsift.metrics.rates import selection_rate

TRIALS = 1000
SEED = int(sys.argv[1]) if sys.argv[1:] else 1  # the method was developed on seed 0
FOLLOWED, TOLERANCES = [METRICS[name] for name in MAIN_METRICS], AuditSettings().tolerances


def simulate(rng: np.random.Generator, rates: np.ndarray, sizes: list[int]) -> np.ndarray:
    """Counts by window and group. The outcome is a coin's, so all three rates have the selection rate's gap."""
    return rng.multinomial(sizes, np.stack([rates, rates, 1 - rates, 1 - rates], axis=-1) / 2)


def alarms(counts: np.ndarray) -> np.ndarray:
    """By window. The first group is the reference."""
    plain, groups = np.array([counts] * 3, dtype=float), tuple(map(str, range(counts.shape[1])))
    return Timeline("group", groups, 0, (), plain, plain).alarms(FOLLOWED, TOLERANCES, 0.05).any(axis=(1, 2, 3))


def weekly_interval_alarms(counts: np.ndarray) -> bool:
    """Whether any window's own 95% interval for the gap in selection lies beyond the tolerance."""
    shares = selection_rate(counts)
    variances = shares * (1 - shares) / counts.sum(axis=-1)
    errors = np.sqrt(variances[:, 1:] + variances[:, :1])
    return bool((np.abs(shares[:, 1:] - shares[:, :1]) - 1.96 * errors > 0.1).any())


def false_alarms(rates: list[float], sizes: list[int], n_windows: int) -> list[str]:
    rng = np.random.default_rng([SEED, n_windows, *sizes])
    years = [simulate(rng, np.tile(rates, (n_windows, 1)), sizes) for _ in range(TRIALS)]
    shares = np.mean([(alarms(year).any(), weekly_interval_alarms(year)) for year in years], axis=0)
    return [f"{share:.1%}" for share in shares]


def false_alarms_within_windows() -> str:
    """A job that looks each week at 12 windows of four weeks, the last of them partly filled."""
    rng, raised = np.random.default_rng(SEED), 0
    for _ in range(TRIALS // 4):
        weeks = simulate(rng, np.tile([0.5, 0.4], (48, 1)), [500, 500])
        raised += any(alarms(np.add.reduceat(weeks[:end], range(0, end, 4)))[-1] for end in range(1, 49))
    return f"{raised / (TRIALS // 4):.1%}"


def delay(before: float, after: float, calm: int) -> list[object]:
    """In windows, counting the first with the gap as 1."""
    rng, delays = np.random.default_rng([SEED, calm]), []
    rates = np.array([[before, before]] * calm + [[before, after]] * 15)
    for _ in range(TRIALS // 2):
        raised = alarms(simulate(rng, rates, [500, 500]))[calm:]
        delays.append(raised.argmax() + 1 if raised.any() else np.inf)
    return [*np.quantile(delays, [0.5, 0.9], method="higher"), f"{np.mean(np.array(delays) <= 3):.0%}"]


def main() -> None:
    cases = [
        ([0.5, 0.4], [500, 500], 52),
        ([0.5, 0.4], [30, 30], 52),
        ([0.5, 0.4], [5000, 100], 52),
        ([0.5, 0.4], [100_000, 100_000], 52),
        ([0.05, 0.04], [500, 500], 52),
        ([0.5, 0.4, 0.4, 0.6, 0.6], [500] * 5, 52),
        ([0.5, 0.4], [500, 500], 520),
    ]
    header = ["True rates", "Rows a window", "Windows", "fairsift", "Each window's interval"]
    show("False alarms with the gap at the tolerance", header, ([*case, *false_alarms(*case)] for case in cases))
    show("False alarms when looking into unfinished windows", ["fairsift"], [[false_alarms_within_windows()]])
    steps = [(before, after, calm) for before, after in ((0.5, 0.3), (0.6, 0.4), (0.8, 0.6)) for calm in (0, 30, 300)]
    header = ["Reference's rate", "Group's new rate", "Calm windows", "Median", "9 in 10", "Within 3"]
    show("Windows until the alarm, 500 rows a group", header, ([*step, *delay(*step)] for step in steps))


if __name__ == "__main__":
    main()
