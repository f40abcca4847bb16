"""Scores at every cut-off: how often the band holds the whole true curve, and how often calibration is doubted."""

import sys

import numpy as np
from common import show
from scipy.special import expit
from scipy.stats import norm

from fairsift.detection.probing.calibration import gap_at_equal_scores, gap_to_probabilities
from fairsift.detection.probing.cut_offs import Curve, Ranked
from fairsift.detection.probing.rows import Masses

TRIALS = 2000
SEED = int(sys.argv[1]) if sys.argv[1:] else 1  # the method was developed on seed 0
# The group's rows, the reference's, how much lower the group's scores are, and the spread of the log weights.
CASES = [
    (30, 30, 0, 0),
    (50, 2000, 1, 0),
    (700, 1300, 0, 0),
    (700, 1300, 1, 0),
    (700, 1300, 1, 1),
    (10_000, 10_000, 1, 0),
]


def trial(rng: np.random.Generator, size: int, reference_size: int, shift: float, spread: float) -> list[bool]:
    in_group = np.arange(size + reference_size) < size
    scores = rng.normal(size=len(in_group)) - shift * in_group
    order = np.argsort(scores)
    scores, in_group = scores[order], in_group[order]
    masses = Masses.weighted(np.ones(len(scores), dtype=int), rng.lognormal(0, spread, len(scores)))
    curve = Curve(*(Ranked.of(scores[side], masses.take(side)) for side in (in_group, ~in_group)))
    cut_offs = np.concatenate([scores, scores + 1e-9])
    error = np.abs(curve.at(cut_offs) - (norm.sf(cut_offs + shift) - norm.sf(cut_offs))).max()
    chances, draws = expit(scores), rng.random(len(scores))
    return [
        error <= curve.reach(0.05),
        gap_at_equal_scores(scores, draws < chances, in_group, masses)[1] <= 0.05,
        gap_to_probabilities(chances, draws < chances, masses)[1] <= 0.05,
        gap_at_equal_scores(scores, draws < expit(scores + 0.5 * in_group), in_group, masses)[1] <= 0.05,
    ]


def main() -> None:
    rows = []
    for case in CASES:
        rng = np.random.default_rng([SEED, *case])
        rows.append([*case, *(f"{share:.1%}" for share in np.mean([trial(rng, *case) for _ in range(TRIALS)], axis=0))])
    header = ["Group", "Reference", "Shift", "Weights' spread", "Band holds"]
    show("Scores", [*header, "False: equal scores", "False: probabilities", "Finds 0.5 in log odds"], rows)


if __name__ == "__main__":
    main()
