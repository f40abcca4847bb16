"""MLflow's model registry."""

import warnings
from collections.abc import Mapping

from fairsift.tracking.store import open_client
from fairsift.tracking.writing import Run, markdown_text


def register(run: Run, name: str, source: str, description: str, tags: Mapping[str, str]) -> str:
    """Make the model at `source` the next version of `name`, and give that version's URI."""
    from mlflow.exceptions import MlflowException

    client = open_client(run.uri)
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"):
            raise
    source = _fixed_source(run, source)
    model_id = source.removeprefix("models:/") if source.startswith("models:/") else None
    version = client.create_model_version(
        name, source, run.id, dict(tags), description=markdown_text(description), model_id=model_id
    )
    return f"models:/{name}/{version.version}"


def _fixed_source(run: Run, source: str) -> str:
    """A version or an alias stands for its own source, which stays when the alias moves."""
    client, path = open_client(run.uri), source.removeprefix("models:/")
    name, _, number = path.partition("/")
    if path == source or not (number or "@" in path):
        return source
    if "@" in path:
        version = client.get_model_version_by_alias(*path.rsplit("@", 1))
    elif number.isdigit():
        version = client.get_model_version(name, number)
    else:
        with warnings.catch_warnings(action="ignore"):  # that stages are deprecated
            newest = client.get_latest_versions(name, None if number == "latest" else [number])
        version = max(newest, key=lambda candidate: int(candidate.version))
    return _fixed_source(run, str(version.source))
