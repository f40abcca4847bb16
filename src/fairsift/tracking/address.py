"""Where MLflow's UI shows the runs. Its front page is for language models."""

from urllib.parse import quote, urlencode

from fairsift.tracking.store import default_experiment, open_client

_VIEW = {
    "workflowType": "machine_learning",
    "searchFilter": "tags.trial IS NULL",
    "orderByKey": "metrics.`gap/statistical_parity_difference`",
    "orderByAsc": "true",
}


def runs_page(uri: str, experiment: str | None) -> str:
    """The part of the address after the host: the runs without tunings' trials, and the smallest gap first."""
    client = open_client(uri)
    if (chosen := client.get_experiment_by_name(experiment or default_experiment(client))) is None:
        chosen = next(iter(client.search_experiments(order_by=["creation_time DESC"], max_results=1)), None)
    return f"/#/experiments/{chosen.experiment_id}/runs?{urlencode(_VIEW, quote_via=quote)}" if chosen else ""
