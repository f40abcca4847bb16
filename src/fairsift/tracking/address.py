"""Where MLflow's UI shows the runs. Its front page is for language models."""

from urllib.parse import quote, urlencode

from fairsift.tracking.store import default_experiment, open_client

_GAPS = ("statistical_parity_difference", "equal_opportunity_difference", "impact_ratio")
_COLUMNS = (
    *(f"metrics.`gap/{name}`" for name in _GAPS),
    "metrics.`evaluation/accuracy`",
    *(f"tags.`{name}`" for name in ("answer", "gate")),
)


def runs_page(uri: str, experiment: str | None) -> str:
    """The part of the address after the host: the runs without tunings' trials, and the gaps as columns."""
    client = open_client(uri)
    if (chosen := client.get_experiment_by_name(experiment or default_experiment(client))) is None:
        chosen = next(iter(client.search_experiments(order_by=["creation_time DESC"], max_results=1)), None)
    view = {
        "workflowType": "machine_learning",
        "searchFilter": "tags.trial IS NULL",
        "selectedColumns": ",".join(_COLUMNS),
    }
    return f"/#/experiments/{chosen.experiment_id}/runs?{urlencode(view, quote_via=quote)}" if chosen else ""
