"""How often the gate against a baseline stops a model that was only trained again, and one whose gap grew by 0.05."""

import sys
from dataclasses import replace

import numpy as np
from common import model, show

from fairsift.data.demo import demo_table
from fairsift.data.encoding import TableEncoder
from fairsift.data.outcomes import encode_outcomes
from fairsift.detection import AuditSettings, audit_outcomes
from fairsift.detection.baseline import Baseline

MODELS, TRIALS, ROWS, POPULATION = 30, 400, 5_000, 100_000


def stopped(kind: str, has_proxy: bool, seed: int) -> list[str]:
    """Each model has its own 5,000 training rows. Each trial judges two of them on 5,000 fresh rows."""
    table = demo_table(POPULATION + MODELS * ROWS, seed)
    X = TableEncoder().fit_transform(
        table.drop(columns=["sex", "ethnicity", "decision", *["shopping_profile"] * (not has_proxy)])
    )
    y, is_woman = (table["decision"] == "approved").to_numpy(), (table["sex"] == "female").to_numpy()
    parts = np.arange(POPULATION, len(y)).reshape(MODELS, ROWS)
    scores = [model(kind).fit(X[rows], y[rows]).predict_proba(X[:POPULATION])[:, 1] for rows in parts]
    y, is_woman, rng = y[:POPULATION], is_woman[:POPULATION], np.random.default_rng(seed)
    counts = np.zeros(2)
    for _ in range(TRIALS):
        old, new = (scores[at] for at in rng.choice(MODELS, 2, replace=False))
        # Women's cut-off is raised until the population's gap is 0.05 wider than the old model's.
        gap = abs((old[~is_woman] > 0.5).mean() - (old[is_woman] > 0.5).mean()) + 0.05
        cut = np.quantile(new[is_woman], 1 - ((new[~is_woman] > 0.5).mean() - gap))
        rows = rng.choice(POPULATION, ROWS, replace=False)
        before = encode_outcomes(y[rows], old[rows] > 0.5, is_woman[rows])
        for at, decided in enumerate((new > 0.5, new > np.where(is_woman, cut, 0.5))):
            after = replace(before, y_pred=decided[rows])
            audit = audit_outcomes(after, AuditSettings("disparate_impact"))
            counts[at] += bool(Baseline(audit, after, before.y_pred).breaches)
    return [f"{count / TRIALS:.1%}" for count in counts]


def main(seed: int) -> None:
    rows = (
        [kind, "about 0.2" if has_proxy else "about 0", *stopped(kind, has_proxy, seed)]
        for kind in ("logit", "xgboost")
        for has_proxy in (True, False)
    )
    show("Models stopped", ["Model", "Baseline's gap", "Trained again", "Gap 0.05 wider"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2027)  # the margins were chosen with other seeds
