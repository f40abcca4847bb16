"""How often the 95% intervals hold the true value, in simulated audits."""

from itertools import product

import numpy as np
from common import show

from fairsift.metrics import EVALUATION, METRIC_SETS, METRICS
from fairsift.metrics.intervals import draw_counts, interval, metric_interval

TRIALS, DRAWS = 3000, 1000
# Base rate, true positive rate and false positive rate: of the group, then of the reference.
SCENARIOS = {
    "fair": ((0.5, 0.8, 0.2), (0.5, 0.8, 0.2)),
    "biased": ((0.4, 0.6, 0.15), (0.6, 0.85, 0.3)),
    "uncommon outcome": ((0.15, 0.5, 0.05), (0.25, 0.65, 0.08)),
    "accurate model": ((0.6, 0.92, 0.1), (0.6, 0.95, 0.07)),
}


def cell_shares(base: float, tpr: float, fpr: float) -> np.ndarray:
    return np.array([base * tpr, (1 - base) * fpr, base * (1 - tpr), (1 - base) * (1 - fpr)])


def coverages(scenario: str, size: int, reference_size: int) -> dict[str, float]:
    rng = np.random.default_rng([size, reference_size])
    shares, reference_shares = (cell_shares(*rates) for rates in SCENARIOS[scenario])
    group, reference = rng.multinomial(size, shares, TRIALS), rng.multinomial(reference_size, reference_shares, TRIALS)
    draws = [draw_counts(counts, counts, DRAWS, rng) for counts in (group, reference)]
    found = {
        name: (METRICS[name](shares, reference_shares), *metric_interval(METRICS[name], group, reference, *draws, 0.95))
        for name in METRIC_SETS["standard"]
    }
    for name, measure in EVALUATION.items():
        found[name] = (measure(shares), measure(group), *interval(measure(group), measure(draws[0]), 0.95))
    return {
        name: float(((low <= truth) & (truth <= high))[~np.isnan(value)].mean())
        for name, (truth, value, low, high) in found.items()
    }


def main() -> None:
    rows = []
    for size in (20, 50, 500):
        found = {
            f"{name}, {scenario}": share
            for scenario, reference_size in product(SCENARIOS, (size, 2000))
            for name, share in coverages(scenario, size, reference_size).items()
        }
        worst = min(found, key=found.__getitem__)
        rows.append([size, f"{np.mean(list(found.values())):.1%}", f"{found[worst]:.1%}", worst])
    show("Coverage of the 95% intervals", ["Rows in the group", "Mean", "Lowest", "Where"], rows)


if __name__ == "__main__":
    main()
