"""A report as an MLflow record: names, tags and metrics. docs/tracking.md lists them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fairsift.commands.settings import Config, fingerprint, model_name
from fairsift.reporting.report import Report
from fairsift.saving.packaging import model_files
from fairsift.tracking.record import Record, key


def opening_record(command: str, config: Config, used: Config) -> Record:
    """What is known before any work, so that even a failed run can be found."""
    tags = {"command": command}
    if command != "compare":
        dataset = config["dataset"]
        tags["dataset"] = str(dataset.get("name") or Path(dataset.get("path") or config["choices"]["dataset"]).name)
        tags["seed"] = str(config["seed"])
    name = f"{command} {tags.get('dataset', '')}".strip()
    if command == "run":
        tags |= {
            "model": model_name(config),
            **{group: str(config[group].get("name", config["choices"][group])) for group in ("method", "mitigation")},
        }
        selecting = (config["method"], config["metrics"], config["test_size"])
        tags |= {
            "model_settings": fingerprint(config["model"]),
            "method_settings": fingerprint(*selecting),
            "mitigation_settings": fingerprint(config["mitigation"], config["audit"].get("tolerance"), *selecting),
        }
        name = f"{tags['dataset']}-{tags['model']}-{tags['method']}-{tags['mitigation']}-seed{tags['seed']}"
    own_tags = {key(tag): str(value) for tag, value in config["tracking"]["tags"].items()}
    return Record(name, tags=own_tags | tags, params=dict(_flattened(used)))


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key(name)}.")
        elif value is not None:
            yield f"{prefix}{key(name)}", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def complete_record(record: Record, report: Any, log_model: bool | str) -> None:
    results = report.record()
    record.params, record.description = {}, results.description  # the parameters were logged at the start
    record.add(results)
    if report.command != "run":
        return
    record.model_files = _model_files(report.saved, report.model, report, log_model)
    if not record.model_files:
        report.saved = None
    inherited = {tag: record.tags[tag] for tag in ("dataset", "model", "seed", "data_fingerprint")}
    for child, attempt in zip(record.children, report.mitigation.attempts if report.mitigation else (), strict=False):
        child.tags |= inherited
        child.model_files = _model_files(attempt.method, attempt.model, report, log_model)


def _model_files(method: str, model: Any, report: Report, log_model: bool | str) -> dict[str, bytes]:
    if model is None or not log_model:
        return {}
    if log_model == "auto" and model.holds_training_rows():
        report.notes.append(
            f"The {method} model holds training rows, so it is saved only with tracking.log_model=true."
        )
        return {}
    return model_files(model)
