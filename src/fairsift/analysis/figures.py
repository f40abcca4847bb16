"""Figures of a comparison of runs."""

import pandas as pd

from fairsift.analysis.mitigations import SETTING
from fairsift.results.charts import BLUE, Figures, bars, metric_matrix, named_rows
from fairsift.results.wording import short_metric, words

_MOST_METHODS, _MOST_SETTINGS, _MOST_ROWS = 4, 3, 30
_BOXES = {"models": "Models used", "groups": "Groups formed", "seconds": "Seconds taken"}


def draw_mitigations(overview: pd.DataFrame) -> Figures:
    settings = overview.groupby(SETTING)
    largest = sorted(settings, key=lambda entry: -entry[1]["mitigator"].nunique())[:_MOST_SETTINGS]
    for number, (setting, rows) in enumerate(largest, start=1):
        charts = {f"balanced_accuracy_{number}": ("Balanced accuracy", "balanced_accuracy", rows)}
        for position, (attribute, own) in enumerate(list(rows.groupby("attribute"))[:_MOST_SETTINGS], start=1):
            charts[f"parity_gap_{number}_{position}"] = (f"Parity gap by {attribute}", "parity_gap", own)
        for name, (title, column, own) in charts.items():
            own = own.drop_duplicates("mitigator")
            heading = f"{title}: {', '.join(setting[:2])}"
            yield name, bars(heading, own["mitigator"].map(words), own[column], "mean over seeds")


def draw_selections(tables: dict[str, pd.DataFrame]) -> Figures:
    for number, method in enumerate(tables["methods"].nlargest(_MOST_METHODS, "contexts")["method"], start=1):
        runs, pairs, roles = (
            tables[name][tables[name]["method"] == method] for name in ("runs", "co_occurrence", "roles")
        )
        contexts = list(runs.groupby(["dataset", "model"]))[:_MOST_ROWS]
        for column, title in _BOXES.items():
            if column == "models" and runs[column].nunique() == 1:
                continue
            figure, axes = named_rows(f"{title}: {method}", [", ".join(key) for key, _ in contexts], "over the seeds")
            values = [own[column] for _, own in contexts]
            median = {"color": BLUE, "linewidth": 2}
            axes.boxplot(
                values, positions=range(len(values)), orientation="horizontal", manage_ticks=False, medianprops=median
            )
            yield f"{column}_{number}", figure
        order = pairs["metric"].unique()
        matrix = pairs.pivot(index="metric", columns="other", values="share").loc[order, order]
        yield (
            f"co_occurrence_{number}",
            metric_matrix(f"Percent of contexts in which two metrics share a group: {method}", matrix, 0),
        )
        for role, title in (
            ("represents", "How often a metric represents"),
            ("alone", "How often a metric stands alone"),
        ):
            own = roles[roles["scope"] == "overall"].sort_values(role, ascending=False)
            yield (
                f"{role}_{number}",
                bars(f"{title}: {method}", own["metric"].map(short_metric), own[role], "share of contexts"),
            )
