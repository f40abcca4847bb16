"""One job, or a sweep of them through Hydra's launcher."""

import sys
import uuid
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from fairsift.cli.composing import CONFIG, GROUPS, compose, group_option, plain_errors, start_hydra, values_of
from fairsift.cli.overrides import as_typed, quoted, to_hydra
from fairsift.cli.usage import COMMANDS, explain_failure
from fairsift.commands.folder import check_folder
from fairsift.commands.job import Job
from fairsift.commands.schema import checked, flattened, keys_of
from fairsift.common.text import key_of, without_passwords
from fairsift.errors import GATE_FAILED, InputError, suggestion
from fairsift.files.spec import ReadOptions
from fairsift.reporting.terminal import print_summary
from fairsift.results.wording import printable

# Any command honours these, if only because it has no such stage.
_SWITCHES_OFF = ("method=none", "mitigation=none", "explain=none", "tracking.enabled=false")


def launch(command: str, typed: list[str], *, multirun: bool, config_dir: str | None, show_config: bool) -> int:
    config = _module(command).Config
    typed = [word for word in typed if word not in _SWITCHES_OFF or _group(word) in keys_of(config)]
    start_hydra(config, config_dir)
    composed = compose(overrides := _overrides(command, typed, multirun))
    if not multirun and composed.hydra.mode == RunMode.MULTIRUN:  # an experiment that is a sweep
        if command != "run":
            raise InputError("That experiment is a sweep of `fairsift run`. Use it with that command.")
        return launch(command, typed, multirun=True, config_dir=config_dir, show_config=show_config)
    if show_config:
        print(without_passwords(OmegaConf.to_yaml(values_of(composed, config, resolve=False))), end="")
        return 0
    HydraConfig.instance().set_config(composed)
    swept = [one.key_or_group for one in OverridesParser.create().parse_overrides(overrides) if one.is_sweep_override()]
    for word, group in zip(typed, map(_group, typed), strict=True):
        if composed.hydra.runtime.choices.get(group) == "none" and group not in (key_of(word), *swept):
            raise InputError(f"{word} would have no effect, because {group} is none. Leave it out.")
    if multirun:
        return _sweep(command, composed, overrides)
    if swept:
        raise InputError(f"{swept[0]} has several values. Add -m to run each, or put a list in [ ].")
    values = values_of(composed, config)
    if command == "predict":  # a data set's config may be named for its reading options, and holds other keys too
        wanted = {*keys_of(ReadOptions), *(key_of(word).partition(".")[2] for word in typed)}
        values["dataset"] = {key: value for key, value in values["dataset"].items() if key in wanted}
    return _execute(command, typed, values, Path(values.get("output_dir") or composed.hydra.run.dir))[0]


def _module(command: str) -> Any:
    """Each command's libraries are slow to import, so only those of the one in use are."""
    return import_module(f"fairsift.commands.{command}")


def _group(word: str) -> str:
    return key_of(word).partition(".")[0]


def _overrides(command: str, typed: list[str], multirun: bool) -> list[str]:
    config, names = _module(command).Config, set(map(key_of, typed))
    overrides = [] if "method" in keys_of(config) else ["method=none", "mitigation=none"]
    if "dataset.path" in names and not {"dataset", "experiment"} & names:
        overrides.append("dataset=file")
    if command == "tune" and "method" not in names and "tune=mitigation" not in typed:
        overrides.append("method=proposed")  # the method whose thresholds are tuned
    for word in typed:
        group, name = _group(word), key_of(word)
        if "=" not in word and not word.startswith("~"):
            raise InputError(f"{word!r} has no value. Write key=value, in quotes if it holds spaces.")
        if group in keys_of(config):
            is_choice = word.startswith("~") or name in GROUPS
            overrides.append(word if is_choice else to_hydra(word, config, multirun=multirun))
        elif group == "experiment":
            overrides.append(f"+{word.lstrip('+')}")
        elif group.startswith("hydra") or (word.startswith(f"+{group}=") and group not in GROUPS):  # the user's own
            overrides.append(word)
        else:
            raise InputError(f"`fairsift {command}` has no setting {name!r}. {suggestion(group, keys_of(config))}")
    return overrides


def _execute(
    command: str, typed: list[str], values: dict[str, Any], folder: Path, cache: dict[str, Any] | None = None
) -> tuple[int, str]:
    """The exit status, and the result in a line. A sweep's job, which has a `cache`, prints no summary."""
    work, config = getattr(_module(command), command), checked(_module(command).Config, values)
    if not COMMANDS[command].has_report:
        print(work(config))
        return 0, ""
    choices = dict(HydraConfig.get().runtime.choices)
    job = Job(command, typed, values, choices, folder.expanduser(), group_option, cache)
    report = work(config, job)
    if cache is None:
        print_summary(report)
    for line in job.outcomes:
        print(printable(line))
    for line in [*(f"warning: {text}" for text in report.problems), *(f"gate failed: {b}" for b in report.breaches)]:
        print(printable(line), file=sys.stderr)
    return GATE_FAILED if report.breaches else 0, printable(report.verdict)


def _sweep(command: str, composed: DictConfig, overrides: list[str]) -> int:
    if not COMMANDS[command].has_report:
        raise InputError(f"`fairsift {command}` takes no -m. Run it once for each set of values.")
    config, sweep_id = _module(command).Config, uuid.uuid4().hex[:8]
    values = values_of(composed, config)
    folder = Path(values["output_dir"] or composed.hydra.sweep.dir).expanduser()
    is_ours = (saved := folder / "multirun.yaml").is_file() and b"config_name: fairsift" in saved.read_bytes()
    check_folder(folder, [] if is_ours else [saved.name])
    overrides += [f"hydra.sweep.dir={quoted(str(folder))}", f"++tracking.tags.multirun={quoted(sweep_id)}"]
    # A password from a file goes the way of a typed one, since Hydra would save it.
    overrides += [
        f"++{key}={quoted(OmegaConf.select(composed, key))}" for key in _keys_with_passwords(composed, config)
    ]
    hydra: Any = GlobalHydra.instance().hydra  # `@hydra.main` would exit on an error, and gives no job's result
    with plain_errors():
        batches = hydra.multirun(CONFIG, _SweepJob(command), overrides, with_log_configuration=False)
    ends = [job.return_value for batch in batches for job in batch]
    bad = [(status, text) for status, text in ends if status]
    print(f"\n{len(ends) - len(bad)} of {len(ends)} runs ended well. Results are in {folder}.")
    for _, text in bad:
        print(text, file=sys.stderr)
    print("Next: `fairsift compare`, or `fairsift ui`.")
    if command == "run" and values["compare"]["after_multirun"] and values["tracking"]["enabled"]:
        values["compare"]["tags"]["multirun"] = sweep_id
        values["tracking"]["register"], experiment = None, values["tracking"]["experiment"]
        typed = [f"compare.tags.multirun={sweep_id}", *([f"compare.experiment={experiment}"] if experiment else [])]
        _execute("compare", typed, {key: values[key] for key in ("tracking", "compare")}, folder)
    return min((status for status, _ in bad), default=0)


def _keys_with_passwords(composed: DictConfig, config: type) -> list[str]:
    values = flattened(values_of(composed, config, resolve=False))
    return [key for key, value in values if isinstance(value, str) and without_passwords(value) != value]


@dataclass(frozen=True)
class _SweepJob:
    """A job of a sweep. It reports a failure in place of raising it, so that the others go on."""

    command: str
    cache: dict[str, Any] = field(default_factory=dict)

    def __call__(self, composed: DictConfig) -> tuple[int, str]:
        hydra = HydraConfig.get()
        typed = [as_typed(word) for word in hydra.overrides.task if "tags.multirun" not in word]
        config = _module(self.command).Config
        try:
            values = values_of(composed, config)
            status, line = _execute(self.command, typed, values, Path(hydra.runtime.output_dir), self.cache)
        except Exception as error:
            status, line = explain_failure(error)
        for key in _keys_with_passwords(composed, config):  # a launcher stores the config with the job's result
            OmegaConf.update(composed, key, "***")
        text = f"#{hydra.job.num} {' '.join(typed)}\n    {'A gate failed. ' * (status == GATE_FAILED)}{line}"
        print(text, flush=True)
        return status, text
