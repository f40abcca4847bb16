"""The adjusted gap: against statsmodels, on Berkeley's admissions, and how often its interval holds the truth."""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from common import show
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

import fairsift
from fairsift.detection.probing.balancing import balance
from fairsift.detection.probing.propensity import Control, by_model, by_strata, strata_of
from fairsift.detection.probing.rows import Masses

TRIALS = {300: 1000, 2_000: 1000, 20_000: 400}
SEED = int(sys.argv[1]) if sys.argv[1:] else 1  # the method was developed on seed 0
# Bickel, Hammel and O'Connell (1975), by department: men admitted and refused, then women.
BERKELEY = [
    (512, 313, 89, 19),
    (353, 207, 17, 8),
    (120, 205, 202, 391),
    (138, 279, 131, 244),
    (53, 138, 94, 299),
    (22, 351, 24, 317),
]

# The controls, each row's chance of being in the group, and of acceptance in the group and in the reference.
World = tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]


def six_strata(rng: np.random.Generator, n: int) -> World:
    job = rng.integers(6, size=n)
    return pd.DataFrame({"job": job}), 0.15 + 0.13 * job, 0.7 - 0.1 * job, 0.8 - 0.1 * job


def sparse_strata(rng: np.random.Generator, n: int) -> World:
    branch = rng.integers(n // 3, size=n)
    level = branch / (n // 3)
    return pd.DataFrame({"branch": branch.astype(str)}), 0.2 + 0.6 * level, 0.1 + 0.6 * level, 0.2 + 0.6 * level


def one_number(rng: np.random.Generator, n: int) -> World:
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x}), expit(x), expit(1.5 * x - 0.5), expit(1.5 * x)


def hard_threshold(rng: np.random.Generator, n: int) -> World:
    x = rng.normal(size=n)
    return pd.DataFrame({"score": 650 + 80 * x}), expit(-1.2 * x), (x > 0.3) * 1.0, (x > 0.3) * 1.0


def skewed_and_curved(rng: np.random.Generator, n: int) -> World:
    x, age = rng.normal(size=n), rng.uniform(-1, 1, n)
    rate = 0.1 + 0.8 * expit(1.5 * x - 3 * age**2 + 1)
    controls = pd.DataFrame({"income": np.exp(10 + x), "age": 45 + 25 * age})
    return controls, expit(-x + 2 * age**2 - 1), rate - 0.05, rate


def interacting(rng: np.random.Generator, n: int) -> World:
    x, z, kind = rng.normal(size=n), rng.normal(size=n), rng.integers(3, size=n)
    rate = expit(x * z + (kind - 1) * x)
    controls = pd.DataFrame({"x": x, "z": z, "kind": kind.astype(str)})
    return controls, expit(0.7 * x * z + 0.5 * (kind - 1) * x), rate, rate


def eight_numbers(rng: np.random.Generator, n: int) -> World:
    x = rng.normal(size=(n, 8))
    merit = x.sum(axis=1) / np.sqrt(8)
    return pd.DataFrame(x), expit(-merit - 0.5), expit(2 * merit - 0.4), expit(2 * merit)


def small_group(rng: np.random.Generator, n: int) -> World:
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x}), expit(-2.5 - 0.7 * x), expit(x - 2), expit(x - 1.5)


WORLDS = (
    six_strata,
    sparse_strata,
    one_number,
    hard_threshold,
    skewed_and_curved,
    interacting,
    eight_numbers,
    small_group,
)


def coverage(world: Callable[[np.random.Generator, int], World], n: int) -> str:
    """Of the difference and of the ratio. The truth weights each kind of person by the two sides' overlap."""
    rng = np.random.default_rng([SEED, n])
    _, chance, ours, theirs = world(rng, 1_000_000)
    ours, theirs = (np.average(rate, weights=chance * (1 - chance)) for rate in (ours, theirs))
    truths, held = (ours - theirs, ours / theirs), []
    for _ in range(TRIALS[n]):
        table, chance, ours, theirs = world(rng, n)
        in_group = rng.random(n) < chance
        accepted = rng.random(n) < np.where(in_group, ours, theirs)
        controls, masses = [Control.of(column) for _, column in table.items()], Masses.weighted(np.ones(n, dtype=int))
        strata = strata_of(controls, masses.people)
        fit = by_model(controls, in_group, masses) if strata is None else by_strata(strata, in_group, masses)
        balanced = balance(accepted, in_group, fit)
        intervals = balanced.difference(0.95), balanced.ratio(0.95)
        held.append([low <= truth <= high for truth, (_, low, high) in zip(truths, intervals, strict=True)])
    return " / ".join(f"{share:.1%}" for share in np.mean(held, axis=0))


def against_statsmodels() -> list[float]:
    """The largest disagreements over random tables."""
    rng, errors = np.random.default_rng(SEED), []
    for _ in range(20):
        controls, chance, ours, theirs = six_strata(rng, 1000)
        rows = controls.assign(group=(rng.random(1000) < chance) * 1)
        rows["accepted"] = (rng.random(1000) < np.where(rows["group"], ours, theirs)) * 1
        audit = fairsift.audit(None, rows["accepted"], sensitive_features=rows["group"], reference=0, controls=controls)
        difference = smf.ols("accepted ~ group + C(job)", rows).fit().params["group"]
        tables = [pd.crosstab(job["group"], job["accepted"]).to_numpy()[::-1, ::-1] for _, job in rows.groupby("job")]
        errors.append(np.abs(audit.adjusted["value"] - [difference, StratifiedTable(tables).riskratio_pooled]))
    return list(np.max(errors, axis=0))


def berkeley() -> list[str]:
    audit = fairsift.audit(
        None,
        [1, 0, 1, 0] * 6,
        sensitive_features=["men", "men", "women", "women"] * 6,
        counts=np.ravel(BERKELEY),
        controls={"department": np.repeat(list("ABCDEF"), 4)},
    )
    return [f"{value:+.4f}" for value in audit.adjusted.loc[0, ["raw", "value", "low", "high"]]]


def main() -> None:
    show("Largest disagreement with statsmodels", ["Difference", "Ratio"], [against_statsmodels()])
    show("Berkeley: women minus men", ["Raw", "Adjusted", "Low", "High"], [berkeley()])
    rows = ([world.__name__.replace("_", " "), *(coverage(world, n) for n in TRIALS)] for world in WORLDS)
    show("Coverage of the 95% interval: difference / ratio", ["Controls", *(f"{n:,} rows" for n in TRIALS)], rows)


if __name__ == "__main__":
    main()
