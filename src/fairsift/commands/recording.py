"""A report as an MLflow record: names, tags and metrics. docs/tracking.md lists them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairsift.commands.settings import Config, fingerprint, model_name
from fairsift.detection import Audit
from fairsift.detection.candidates import HEADLINE
from fairsift.detection.result import _worst
from fairsift.metrics import METRICS
from fairsift.reporting.export import table_files
from fairsift.reporting.report import Report
from fairsift.results import plain
from fairsift.saving.packaging import model_files
from fairsift.tracking.record import CLUSTERS_TAG, Record, key

if TYPE_CHECKING:
    from fairsift.fixing.comparison import Attempt, Comparison
    from fairsift.selection import Selection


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


def complete_record(record: Record, report: Report, log_model: bool | str) -> None:
    results = report.results
    record.params = {}  # they were logged at the start
    record.description = "\n\n".join(filter(None, [*report.verdicts.values(), report.gate_verdict]))
    record.tags |= {f"version.{name}": number for name, number in report.versions.items()}
    record.metrics |= {f"seconds/{stage}": seconds for stage, seconds in report.seconds.items()}
    if report.data:
        record.tags["data_fingerprint"] = report.data.fingerprint
        record.metrics["rows"] = report.data.rows_used
    if report.gate:
        record.tags["gate"] = "failed" if report.breaches else "passed"
    for result in results.values():
        record.add(result.record())
    if selection := results.get("selection"):
        _add_selection(record, selection, results["audit"])
    if comparison := results.get("mitigation"):
        _add_mitigation(record, report, comparison, log_model)


def _add_selection(record: Record, selection: "Selection", audit: Audit) -> None:
    # `compare` reads the clusters from a tag, which comes with a search, so it need fetch no artifact.
    rows = audit.metrics[audit.metrics["attribute"].isin(audit.attributes)]
    values = rows.pivot(index=["attribute", "group"], columns="metric", values="value")
    clusters: dict[str, dict[str, list[float]]] = {owner: {} for owner in selection.clusters}
    for row in selection.members.itertuples():
        distance = values[row.representative] - values[row.member]
        offset = METRICS[row.representative].ideal - METRICS[row.member].ideal
        found = (row.correlation, distance.abs().mean(), (distance - offset).abs().mean())
        clusters[row.representative][row.member] = [round(float(value), 9) for value in found]
    record.tags[CLUSTERS_TAG] = json.dumps(plain(clusters))


def _add_mitigation(record: Record, report: Report, comparison: "Comparison", log_model: bool | str) -> None:
    for method, audit in comparison.audits.items():
        for name in ("accuracy", "balanced_accuracy", "f1", "roc_auc"):
            record.metrics[key("mitigation", method, name)] = audit.overall[name]
        for attribute in audit.attributes:
            rows = audit.metrics[(audit.metrics["attribute"] == attribute) & audit.metrics["metric"].isin(HEADLINE)]
            record.metrics |= {
                key("mitigation", method, name, attribute): value for name, value in _worst(rows).items()
            }
    models = {attempt.method: _model_files(attempt, report, log_model) for attempt in comparison.attempts}
    if comparison.shipped:
        record.model_files, record.tags["shipped"] = models[comparison.shipped.method], comparison.shipped.method
    if len(comparison.attempts) == 1:
        return
    inherited = {tag: record.tags[tag] for tag in ("dataset", "model", "seed", "data_fingerprint")}
    for attempt in comparison.attempts:
        tags = {
            "command": "mitigation",
            "mitigation": attempt.method,
            "needs_sensitive": str(attempt.needs_sensitive).lower(),
        }
        child = Record(attempt.method, tags=inherited | tags, model_files=models[attempt.method], error=attempt.error)
        if attempt.audit is not None:
            child.description = "\n\n".join([attempt.audit.verdict, *attempt.notes])
            child.metrics = attempt.audit.record().metrics | {"seconds/mitigation": attempt.seconds}
            child.files = table_files("audit", attempt.audit)
        record.children.append(child)


def _model_files(attempt: "Attempt", report: Report, log_model: bool | str) -> dict[str, bytes]:
    if attempt.model is None or not log_model:
        return {}
    if log_model == "auto" and attempt.model.holds_training_rows():
        report.notes.append(
            f"The {attempt.method} model holds training rows, so it is saved only with tracking.log_model=true."
        )
        return {}
    return model_files(attempt.model)
