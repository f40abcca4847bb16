"""How often the verdict accuses a perfectly fair model, and how often it finds an impact ratio of 0.7."""

from itertools import product

import numpy as np
from common import show

import fairsift

DESIGNS = {"2": [2], "5": [5], "20": [20], "2 x 5": [2, 5], "2 x 5 x 3": [2, 5, 3]}
ROWS, BASE_RATES, TRIALS = (500, 5_000, 50_000), (0.5, 0.05), 500


def simulated(rng: np.random.Generator, sizes: list[int], n: int, base_rate: float, ratio: float = 1.0):
    """Groups differ in size, by up to ten times. The last is accepted `ratio` times as often as the rest."""
    groups = np.array(list(product(*map(range, sizes))))
    shares = np.prod(
        [np.geomspace(min(1.5 ** (size - 1), 10), 1, size)[groups[:, at]] for at, size in enumerate(sizes)], 0
    )
    scale = np.where(groups[:, 0] == sizes[0] - 1, ratio, 1)
    right, wrong = 0.8 * base_rate * scale, 0.2 * base_rate * scale
    cells = np.column_stack([right, wrong, base_rate - right, 1 - base_rate - wrong]) * shares[:, None]
    return fairsift.audit(
        np.tile([1, 0, 1, 0], len(groups)),
        np.tile([1, 1, 0, 0], len(groups)),
        sensitive_features=groups.repeat(4, axis=0),
        counts=rng.multinomial(n, cells.ravel() / cells.sum()),
        n_resamples=100,  # the verdict does not use the draws
    )


def share_with_headline(*design) -> str:
    rng = np.random.default_rng(2027)
    return f"{np.mean([simulated(rng, *design).headline is not None for _ in range(TRIALS)]):.1%}"


def main() -> None:
    accused = (
        [name, *(" / ".join(share_with_headline(sizes, n, rate) for rate in BASE_RATES) for n in ROWS)]
        for name, sizes in DESIGNS.items()
    )
    show("Fair models accused, at a base rate of 50% / 5%", ["Groups", *(f"{n:,} rows" for n in ROWS)], accused)
    show("An impact ratio of 0.7 found", ["Two groups, 1,000 rows"], [[share_with_headline([2], 1_000, 0.5, 0.7)]])


if __name__ == "__main__":
    main()
