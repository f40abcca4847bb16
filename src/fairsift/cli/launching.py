"""One job, or a sweep of them through Hydra's launcher."""

import sys
import traceback
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from fairsift.cli.composing import CONFIG, compose, group_option, plain_errors, resolved, start_hydra
from fairsift.cli.overrides import quoted, to_hydra
from fairsift.common.progress import showing_progress
from fairsift.errors import BAD_INPUT, FAILED, GATE_FAILED, InputError

_STUDY_MODELS = ("logit", "rf", "svc", "mlp", "knn")


@dataclass(frozen=True)
class JobEnd:
    status: int
    label: str
    line: str


def launch(command: str, typed: list[str], multirun: bool, config_dir: str | None, *, show_config: bool) -> int:
    hydra = start_hydra(command, config_dir)
    overrides = _overrides(command, typed, multirun)
    config = compose(overrides, RunMode.MULTIRUN)
    if not multirun and config.hydra.mode == RunMode.MULTIRUN:  # an experiment that is a sweep
        if command != "run":
            raise InputError("That experiment is a sweep of `fairsift run`. Use it with that command.")
        multirun, overrides = True, _overrides(command, typed, multirun=True)
    if not multirun and any("," in override or "(" in override for override in overrides):
        config = compose(overrides)  # refuses several values for one key
    if show_config:
        print(OmegaConf.to_yaml(OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])), end="")
        return 0
    HydraConfig.instance().set_config(config)
    if not multirun:
        values = resolved(config, config.hydra)
        return _execute(command, values, Path(values["output_dir"] or config.hydra.run.dir), typed, alone=True).status
    if command in ("predict", "ui"):
        raise InputError(f"`fairsift {command}` takes no -m. Run it once for each set of values.")

    values = resolved(config, config.hydra)
    folder, sweep_id = Path(values["output_dir"] or config.hydra.sweep.dir), uuid.uuid4().hex[:8]
    overrides += [f"hydra.sweep.dir={quoted(str(folder))}", f"++tracking.tags.multirun={quoted(sweep_id)}"]
    from fairsift.commands.job import check_writable

    check_writable(folder)
    with plain_errors():
        batches = hydra.multirun(CONFIG, _SweepJob(command), overrides, with_log_configuration=False)
    status = _report_sweep([job.return_value for batch in batches for job in batch], folder)
    if command == "run" and values["compare"]["after_multirun"] and values["tracking"]["enabled"]:
        values["compare"]["tags"]["multirun"] = sweep_id
        typed = [f"compare.experiment={values['tracking']['experiment']}", f"compare.tags.multirun={sweep_id}"]
        _execute("compare", values, folder, typed, alone=True)
    return status


def _overrides(command: str, typed: list[str], multirun: bool) -> list[str]:
    keys = {override.partition("=")[0].lstrip("+") for override in typed}
    implied = []
    if "dataset.path" in keys and not {"dataset", "experiment"} & keys:
        implied.append("dataset=file")
    if command == "tune" and "method" not in keys and "tune=mitigation" not in typed:
        implied.append("method=proposed")  # the method whose thresholds are tuned
    return implied + [part for override in typed for part in to_hydra(override, multirun=multirun)]


@dataclass(frozen=True)
class _SweepJob:
    """A job of a sweep. It reports a failure in place of raising it, so that the others go on."""

    command: str

    def __call__(self, config: DictConfig) -> JobEnd:
        job = HydraConfig.get()
        typed = [text.removeprefix("++") for text in job.overrides.task if "tags.multirun" not in text]
        label = f"#{job.job.num} {' '.join(typed)}"
        try:
            end = _execute(self.command, resolved(config, job), Path(job.runtime.output_dir), typed, alone=False)
            end = JobEnd(end.status, label, end.line)
        except InputError as error:
            end = JobEnd(BAD_INPUT, label, f"error: {error}")
        except Exception as error:
            traceback.print_exc()
            end = JobEnd(FAILED, label, f"failed: {type(error).__name__}: {error}")
        print(f"{end.label}\n    {end.line}", flush=True)
        return end


def _execute(command: str, config: dict[str, Any], folder: Path, typed: list[str], *, alone: bool) -> JobEnd:
    if command == "ui":
        from fairsift.tracking.ui import serve_ui

        serve_ui(config["port"])
        return JobEnd(0, command, "")
    if command == "predict":
        from fairsift.commands.predict import predict

        print(predict(config))
        return JobEnd(0, command, "")
    from fairsift.commands.job import run_job
    from fairsift.reporting.terminal import print_summary
    from fairsift.results.wording import printable

    if command == "tune" and config["tune"].get("name") == "stopping":
        config["contexts"] = _tuning_contexts(config, typed)
    with showing_progress():
        report = run_job(command, config, folder, typed)
    if alone:
        print_summary(report)
    for problem in report.problems:
        print(f"warning: {printable(problem)}", file=sys.stderr)
    for breach in report.breaches:
        print(f"gate failed: {printable(str(breach))}", file=sys.stderr)
    return JobEnd(GATE_FAILED if report.breaches else 0, command, printable(report.headline))


def _tuning_contexts(config: dict[str, Any], typed: list[str]) -> dict[str, dict[str, Any]]:
    """The configs of the data sets and models that `tune.datasets` and `tune.models` name."""
    chose_model = any(text.lstrip("+").startswith(("model=", "model.")) for text in typed)
    defaults = {
        "dataset": [config["choices"]["dataset"]],
        "model": [config["choices"]["model"]] if chose_model else _STUDY_MODELS,
    }
    contexts = {}
    for group, default in defaults.items():
        names = config["tune"].get(f"{group}s") or default
        contexts[group] = {
            str(name): config[group] if name == config["choices"][group] else group_option(group, name)
            for name in ([names] if isinstance(names, str) else names)
        }
    return contexts


def _report_sweep(ends: list[JobEnd], folder: Path) -> int:
    bad = [end for end in ends if end.status]
    print(f"\n{len(ends) - len(bad)} of {len(ends)} runs ended well. Results are in {folder}.")
    for end in bad:
        print(f"{end.label}\n    {'a gate failed' if end.status == GATE_FAILED else end.line}", file=sys.stderr)
    print("Next: `fairsift compare`, or `fairsift ui`.")
    return min((end.status for end in bad), default=0)
