"""Which of an audit's groups are shown, on the page and in the terminal."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsift.detection.counting import FEWEST_SHOWN
from fairsift.detection.findings import Finding
from fairsift.detection.gaps import Gap
from fairsift.detection.measured import Measured
from fairsift.results import Printed

_MOST_IN_ORDER = 12  # among more groups, a reader would have to hunt for those that a gap names
_PRINTED_RATES = {
    "selection_rate": "accepted",
    "false_negative_rate": "wrongly refused",
    "false_positive_rate": "wrongly accepted",
}
_PRINTED_FINDINGS = ("trade_off", "missing_values", "unknown_values", "default_reference", "no_labels")


def shown_groups(audit: Measured, gaps: Sequence[Gap], attribute: str, most: int) -> pd.DataFrame:
    counts, table = audit.attribute(attribute), audit.groups[audit.groups["attribute"] == attribute]
    named = [code for gap in gaps if gap.attribute is counts for code in gap.sides]
    by_size = np.argsort(-counts.sizes, kind="stable")
    kept = list(dict.fromkeys([*named[:2], counts.reference, *named, *by_size]))[:most]
    return without_tiny_groups(audit, table.iloc[sorted(kept) if len(table) <= _MOST_IN_ORDER else kept])


def without_tiny_groups(audit: Measured, table: pd.DataFrame) -> pd.DataFrame:
    tiny = {(a.name, group) for a in audit.counts for group in np.compress(a.sizes < FEWEST_SHOWN, a.groups)}
    sides = [table[column] for column in ("group", "reference") if column in table]
    is_tiny = [
        any((name, side) in tiny for side in both) for name, *both in zip(table["attribute"], *sides, strict=True)
    ]
    figures = table.columns.difference(["basis", "attribute", "group", "reference", "is_reference", "metric", "n"])
    return table.assign(**{column: table[column].mask(np.array(is_tiny, dtype=bool)) for column in figures})


def printed_audit(audit: Measured, gaps: Sequence[Gap], findings: Sequence[Finding]) -> Printed:
    most = max(4, 14 // len(audit.attributes))
    groups = pd.concat([shown_groups(audit, gaps, attribute, most) for attribute in audit.attributes])
    shares = {
        title: groups[name].map("{:.2%}".format, na_action="ignore")
        for name, title in _PRINTED_RATES.items()
        if name in groups
    }
    remarks = [f for f in findings if f.code in _PRINTED_FINDINGS]
    lines = [f"- {f}" for f in remarks if f.code == "trade_off" or f.attribute in (None, *audit.attributes)]
    if hidden := int(audit.groups["attribute"].isin(audit.attributes).sum()) - len(groups):
        lines.insert(0, f"{hidden:,} more groups are in the report.")
    return [groups[["attribute", "group", "n"]].assign(**shares), *lines]
