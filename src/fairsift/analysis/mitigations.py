"""The mitigations across runs, averaged over seeds."""

import pandas as pd

from fairsift.analysis.audits import gap_size

SETTING = ["dataset", "model", "method", "mitigation"]


def analyse(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A fairness metric is given as the worst group's gap, unsigned, so that signs cannot cancel."""
    records = []
    for run in runs.itertuples():
        for name, value in run.mitigated.items():
            _, mitigator, measure, *attribute = name.split("/")
            distance = gap_size(measure, value) if attribute else value
            records.append((*(getattr(run, key) for key in SETTING), mitigator, measure, "".join(attribute), distance))
    if not records:
        return {}
    keys = [*SETTING, "mitigator", "measure", "attribute"]
    values = pd.DataFrame(records, columns=[*keys, "value"])
    table = values.groupby(keys)["value"].agg(mean="mean", sd="std", seeds="count").reset_index()
    # Undefined values are not stored. Counting them keeps a mean of the rest from passing for the whole.
    table = table.merge(runs.groupby(SETTING).size().rename("runs").reset_index())
    return {"mitigation": table.assign(undefined_or_failed=table.pop("runs") - table["seeds"])}
