"""`tune=stopping`: the MAD rule's two thresholds, over several contexts."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from fairsift.commands.job import Job
from fairsift.commands.schema import Values, checked
from fairsift.commands.settings import DatasetOptions, as_overrides, build_estimator, fingerprint
from fairsift.commands.tune_config import Config, trained_with
from fairsift.common.progress import tracked
from fairsift.data.dataset import Dataset
from fairsift.errors import InputError, amount
from fairsift.files.spec import as_list
from fairsift.reporting.report import Report
from fairsift.running.training import build_context
from fairsift.selection import METHODS, Method
from fairsift.tuning.advice import TUNED
from fairsift.tuning.recording import Recording, record_contexts
from fairsift.tuning.replay import Replay
from fairsift.tuning.stopping_search import StoppingSearch
from fairsift.tuning.studies import Params, open_storage, open_study, search

_STUDY_MODELS = ("logit", "rf", "svc", "mlp", "knn")


@dataclass(frozen=True)
class StoppingOptions:
    name: str
    datasets: Any
    models: Any
    search: str
    max_mad: Any
    min_metrics: Any
    n_trials: int
    fresh_models: int
    storage: str

    def __post_init__(self) -> None:
        if self.search not in ("grid", "tpe"):
            raise InputError(f"tune.search is {self.search!r}. Give grid or tpe.")
        if self.n_trials < 1 or self.fresh_models < 3 or not (as_list(self.max_mad) and as_list(self.min_metrics)):
            raise InputError(
                "tune needs a trial, three fresh models, and a value of max_mad and min_metrics, at least."
            )


def tune_stopping(config: Config, job: Job) -> Report:
    options, seed, method = checked(StoppingOptions, config.tune, "tune."), config.seed, config.method
    job.refuse("mitigation", "method.max_mad", "method.min_metrics", because="tune=stopping searches two thresholds")
    if options.search == "grid":
        job.refuse("tune.n_trials", because="a grid tries every point, unlike tune.search=tpe")
    if method is None or method.stopping != "mad":
        raise InputError(
            f"method={job.choices['method']} does not stop by the MAD rule. Use method=proposed or method.stopping=mad."
        )
    metrics = method.metrics(config.metrics)
    mads, counts = as_list(options.max_mad), as_list(options.min_metrics)
    grid = [dict(zip(TUNED, pair, strict=True)) for pair in product(mads, counts)]
    for point in grid:
        replace(method, **point)  # refuses a bad value before any training

    storage = open_storage(options.storage)
    tables = _configs(job, "dataset", options.datasets or job.choices["dataset"])
    datasets = {name: checked(DatasetOptions, values, "dataset.").load() for name, values in tables.items()}
    models = _configs(
        job, "model", options.models or (job.choices["model"] if job.has_typed("model") else _STUDY_MODELS)
    )
    recordings, names, keys, trained = _recordings(config, datasets, models, method, options, storage)
    replay = Replay(recordings, metrics, seed)

    def evaluate(params: Params) -> tuple[list[float], dict[str, Any]]:
        figures = replay(replace(method, **params))
        is_ranked = not figures["excluded"] and figures["mean_correlation"] >= -1
        return [figures["mean_correlation"] if is_ranked else -1.0], figures

    # Studies of format 1 were named before `redraw` existed, and must still be found.
    fixed = {key: value for key, value in asdict(method).items() if key not in TUNED and (key != "redraw" or value)}
    study = open_study(storage, f"stopping-{fingerprint(keys, fixed, config.metrics, options.search, mads, counts)}")
    space = {
        "max_mad": FloatDistribution(min(mads), max(mads)),
        "min_metrics": IntDistribution(min(counts), max(counts)),
    }
    records = search(study, space, evaluate, grid if options.search == "grid" else options.n_trials, seed)
    if all(record["mean_correlation"] is None for record in records):
        raise InputError(
            "No trial put two metrics in one cluster, so there is nothing to rank. Give more rows, or a model "
            "whose decisions vary from sample to sample."
        )
    reused = sum(len(own.models) + len(own.fresh) for own in recordings) - trained
    result = StoppingSearch(records, names, trained, reused, _method_overrides(config, job, method), method, replay)
    notes = [f"{data.name}: {note}" for data in datasets.values() for note in data.preparation.notes]
    return Report("tune", f"Stopping thresholds over {amount(len(names), 'context')}", {"tuning": result}, notes=notes)


def _configs(job: Job, group: str, names: Any) -> dict[str, Values]:
    """By name. The one that the command line chose has its overrides."""
    if (chosen := job.choices[group]) not in as_list(names):
        job.refuse(group, because=f"tune.{group}s does not list {chosen}")
    return {str(name): job.values[group] if name == chosen else job.option(group, name) for name in as_list(names)}


def _recordings(
    config: Config,
    datasets: dict[str, Dataset],
    models: dict[str, Values],
    method: Method,
    options: StoppingOptions,
    storage: Any,
) -> tuple[list[Recording], list[str], list[str], int]:
    """Each context's counts, name and fingerprint, and how many models had to be trained."""
    seed, n_jobs = config.seed, config.engine.n_jobs
    estimators = {name: build_estimator(values) for name, values in models.items()}
    sampling = (seed, config.test_size, method.sampler, method.sample_size, method.max_models, options.fresh_models)
    contents = {name: dataset.fingerprint() for name, dataset in datasets.items()}
    keys = {
        (data, model): fingerprint(contents[data], models[model], (*sampling, trained_with(models[model])))
        for data, model in product(datasets, estimators)
    }
    studies = {context: open_study(storage, f"models-{key}") for context, key in keys.items()}
    stored = {context: Recording.load(study) for context, study in studies.items()}
    absent = [context for context, recording in stored.items() if recording is None]

    build = partial(build_context, datasets, estimators, config.test_size, seed)
    fresh = record_contexts(build, absent, method, seed, options.fresh_models, n_jobs)
    for context, recording in zip(absent, tracked(fresh, "Training contexts", len(absent)), strict=True):
        recording.store(studies[context])
        stored[context] = recording
    return (
        list(filter(None, stored.values())),
        [f"{datasets[data].name}, {model}" for data, model in keys],
        list(keys.values()),
        len(absent) * (method.max_models + options.fresh_models),
    )


def _method_overrides(config: Config, job: Job, method: Method) -> str:
    usual = asdict(METHODS.get(method.name, method))
    changed = {f"method.{k}": v for k, v in asdict(method).items() if k not in TUNED and v != usual[k]}
    words = {"method": job.choices["method"], **changed, "metrics": config.metrics}
    return as_overrides(words)
