"""`fairsift.audit`, with every metric and its interval, against the peers' point values."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import seconds, show

import fairsift

KINDS = {
    "object, shared": lambda groups: groups.astype("category").astype(object),
    "object, one for each cell": lambda groups: groups.astype(object),
    "string": lambda groups: groups.astype("str"),
    "categorical": lambda groups: groups.astype("category"),
    "integer": lambda groups: pd.Series(pd.factorize(groups)[0]),
}


def rows(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    groups = rng.choice(["White", "Black", "Asian", "Hispanic", "Other"], n, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    return pd.DataFrame({"y": y, "decided": np.where(rng.random(n) < 0.8, y, 1 - y), "group": groups})


def ours(table: pd.DataFrame, n_resamples: int = 1000) -> None:
    fairsift.audit(table["y"], table["decided"], sensitive_features=table["group"], n_resamples=n_resamples)


def with_verdict(table: pd.DataFrame) -> tuple[str, list[str]]:
    audit = fairsift.audit(table["y"], table["decided"], sensitive_features=table["group"])
    return audit.verdict, audit.watch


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
    for n, kind in [(10_000, "string"), *((1_000_000, kind) for kind in KINDS)]:
        table = rows(n)
        table["group"] = KINDS[kind](table["group"])
        own, told = (seconds(partial(work, table), 20) for work in (ours, with_verdict))
        others = [seconds(partial(peer, table), 3 if n < 1e6 or peer is aif360 else 1) for peer in peers]
        found.append([f"{n:,}", kind, own, told, *others, min(others) / own, min(others) / told])
    header = ["Rows", "Groups", "fairsift", "With verdict and watch list", "AIF360", "OxonFair", "Fairlearn"]
    show("Audit, 5 groups, in seconds", [*header, "Times faster than the best", "With verdict"], found)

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
