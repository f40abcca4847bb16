"""Where MLflow's UI shows the runs. Its front page is for language models."""

import json
from urllib.parse import quote, urlencode

from fairsift.tracking.store import default_experiment, reading_store

_ORDER = {"searchFilter": "tags.trial IS NULL", "orderByKey": "metrics.`gap/statistical_parity_difference`"}
_COLUMNS = [
    "attributes.`Models`",
    "metrics.`gap/statistical_parity_difference`",
    "metrics.`gap/equal_opportunity_difference`",
    "metrics.`evaluation/accuracy`",
    "tags.`gate`",
]
_VIEW_TAG = "mlflow.sharedViewState.fairsift"
# With these, the UI opens an experiment on its runs, and has a view of them with the gaps as columns.
EXPERIMENT_TAGS = {
    "mlflow.experimentKind": "custom_model_development",
    _VIEW_TAG: json.dumps({**_ORDER, "orderByAsc": True, "selectedColumns": _COLUMNS}),
}


def runs_page(experiment: str | None) -> str:
    """The part of the address after the host: the runs without tunings' trials, and the smallest gap first."""
    with reading_store() as client:
        named = client.get_experiment_by_name(experiment or default_experiment(client))
        chosen = named or next(iter(client.search_experiments(order_by=["creation_time DESC"], max_results=1)), None)
    if chosen is None:
        return ""
    view = {"viewStateShareKey": "fairsift"} if _VIEW_TAG in chosen.tags else {**_ORDER, "orderByAsc": "true"}
    query = urlencode({"workflowType": "machine_learning", **view}, quote_via=quote)
    return f"/#/experiments/{chosen.experiment_id}/runs?{query}"
