"""MLflow's model registry."""

import json
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

from fairsift.tracking.store import open_client
from fairsift.tracking.writing import Run, markdown_text

if TYPE_CHECKING:
    from mlflow import MlflowClient

_VERSIONS_TAG = "mlflow.modelVersions"


def register(run: Run, name: str, source: str, description: str, tags: Mapping[str, str]) -> str:
    """Make the model at `source` the next version of `name`, and give that version's URI."""
    from mlflow.exceptions import MlflowException

    client = open_client(run.uri)
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"):
            raise
    source, trained_in = _origin(client, source)
    model_id = source.removeprefix("models:/") if source.startswith("models:/") else None
    version = client.create_model_version(
        name, source, trained_in, dict(tags), description=markdown_text(description), model_id=model_id
    )
    if model_id:  # as `mlflow.register_model` does, so that the UI shows the model as registered
        links = json.loads(client.get_logged_model(model_id).tags.get(_VERSIONS_TAG, "[]"))
        links.append({"name": name, "version": version.version})
        client.set_logged_model_tags(model_id, {_VERSIONS_TAG: json.dumps(links)})
    return f"models:/{name}/{version.version}"


def _origin(client: "MlflowClient", source: str) -> tuple[str, str | None]:
    """The model's own URI, which stays when an alias moves, and the run that logged it."""
    path = source.partition(":/")[2]
    name, _, number = path.partition("/")
    if source.startswith("runs:/"):
        experiment_id = client.get_run(name).info.experiment_id
        logged = client.search_logged_models([experiment_id], f"source_run_id = '{name}'")  # get_run checked the id
        return next((model.model_uri for model in logged if model.name == number), source), name
    if not number and "@" not in path:
        return source, client.get_logged_model(name).source_run_id
    if "@" in path:
        version = client.get_model_version_by_alias(*path.rsplit("@", 1))
    elif number.isdigit():
        version = client.get_model_version(name, number)
    else:
        with warnings.catch_warnings(action="ignore"):  # that stages are deprecated
            newest = client.get_latest_versions(name, None if number == "latest" else [number])
        version = max(newest, key=lambda candidate: int(candidate.version))
    return str(version.source), version.run_id or None
