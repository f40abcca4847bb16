"""`fairsift.audit`, with every metric and its interval, against the peers' point values."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import seconds, show

import fairsift


def rows(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    groups = rng.choice(["White", "Black", "Asian", "Hispanic", "Other"], n, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    return pd.DataFrame({"y": y, "decided": np.where(rng.random(n) < 0.8, y, 1 - y), "group": groups})


def ours(table: pd.DataFrame, n_resamples: int = 1000) -> None:
    fairsift.audit(table["y"], table["decided"], sensitive_features=table["group"], n_resamples=n_resamples)


def aif360(table: pd.DataFrame) -> None:
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import ClassificationMetric

    codes = pd.factorize(table["group"])[0]
    truth = BinaryLabelDataset(
        df=pd.DataFrame({"g": codes, "y": table["y"]}), label_names=["y"], protected_attribute_names=["g"]
    )
    predicted = truth.copy()
    predicted.labels = table[["decided"]].to_numpy(float)
    for code in range(1, 5):
        metric = ClassificationMetric(truth, predicted, [{"g": code}], [{"g": 0}])
        for name in fairsift.metrics.METRIC_SETS["standard"]:
            getattr(metric, name, lambda: None)()


def oxonfair(table: pd.DataFrame) -> None:
    from oxonfair import performance

    performance.evaluate_fairness(table["y"].to_numpy(), table["decided"].to_numpy(), table["group"].to_numpy())


def fairlearn(table: pd.DataFrame, **intervals: object) -> None:
    from fairlearn import metrics as peer
    from sklearn.metrics import accuracy_score, precision_score

    rates = (peer.selection_rate, peer.true_positive_rate, peer.false_positive_rate, precision_score, accuracy_score)
    frame = peer.MetricFrame(
        metrics={rate.__name__: rate for rate in rates},
        y_true=table["y"],
        y_pred=table["decided"],
        sensitive_features=table["group"],
        **intervals,
    )
    frame.difference()


def main() -> None:
    warnings.simplefilter("ignore")
    peers, found = (aif360, oxonfair, fairlearn), []
    for work in (ours, *peers):
        work(rows(500))  # imports are not timed
    for n, repeats in ((10_000, 5), (1_000_000, 1)):
        table = rows(n)
        own, others = seconds(partial(ours, table), 5), [seconds(partial(peer, table), repeats) for peer in peers]
        found.append([f"{n:,}", own, *others, min(others) / own])
    show(
        "Audit, 5 groups, in seconds",
        ["Rows", "fairsift", "AIF360", "OxonFair", "Fairlearn", "Times faster than the best"],
        found,
    )

    table = rows(10_000)
    own = seconds(partial(ours, table, 100), 5)
    peer = seconds(partial(fairlearn, table, n_boot=100, ci_quantiles=[0.025, 0.975]))
    show(
        "Intervals, 10,000 rows and 100 resamples, in seconds",
        ["fairsift", "Fairlearn", "Times faster"],
        [[own, peer, peer / own]],
    )


if __name__ == "__main__":
    main()
