"""Optuna's storage, used so that only finished work is ever in it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from sqlalchemy.exc import SQLAlchemyError

from fairsift.common.formats import STUDY_FORMAT, check_format
from fairsift.common.progress import tracked
from fairsift.common.seeds import stream
from fairsift.common.storage import create_once, sqlite_file
from fairsift.errors import InputError
from fairsift.results import plain

Params = dict[str, Any]
Evaluate = Callable[[Params], tuple[Sequence[float], dict[str, Any]]]


def open_storage(uri: str) -> optuna.storages.RDBStorage:
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def create(file: Path) -> None:
        optuna.storages.RDBStorage(f"sqlite:///{file}").engine.dispose()

    try:
        if (file := sqlite_file(uri)) is not None:
            create_once(file, create)
        return optuna.storages.RDBStorage(uri)
    except (SQLAlchemyError, OSError, ImportError) as error:
        raise InputError(
            f"tune.storage could not be opened ({type(error).__name__}). Give a database URL, such as sqlite:///optuna.db."
        ) from error


def open_study(
    storage: optuna.storages.RDBStorage, name: str, directions: Sequence[Any] = ("maximize",)
) -> optuna.Study:
    """`name` must hold a fingerprint of all that the results depend on, so that stale ones are never found."""
    study = optuna.create_study(storage=storage, study_name=name, directions=list(directions), load_if_exists=True)
    if "format_version" not in study.user_attrs:
        study.set_user_attr("format_version", STUDY_FORMAT)
    check_format(study.user_attrs["format_version"], STUDY_FORMAT, f"The Optuna study {name}")
    return study


def search(
    study: optuna.Study,
    space: Mapping[str, BaseDistribution],
    evaluate: Evaluate,
    plan: int | Sequence[Params],
    seed: int,
) -> list[dict[str, Any]]:
    """Each trial's parameters and figures. `plan` is a grid's points, or a number of trials for TPE.

    A trial is stored whole once it is finished, and TPE is seeded anew for each, from the ones before it.
    So a search that is killed and resumed makes the same trials as an unbroken one.
    """
    stored = {trial.user_attrs["position"]: trial for trial in study.get_trials(deepcopy=False)}
    count = plan if isinstance(plan, int) else len(plan)
    history = optuna.create_study(directions=study.directions)
    records = []
    for position in tracked(range(count), "Trials", count):
        if (trial := stored.get(position)) is None:
            if isinstance(plan, int):
                history.sampler = optuna.samplers.TPESampler(seed=int(stream(seed, "tpe", position).integers(2**31)))
                asked = history.ask(dict(space))
                history.tell(asked, state=optuna.trial.TrialState.FAIL)  # the finished copy is added below
                params = asked.params
            else:
                params = plan[position]
            values, figures = evaluate(params)
            attributes = {"position": position, "figures": plain(figures)}
            trial = optuna.trial.create_trial(
                params=params, distributions=dict(space), values=values, user_attrs=attributes
            )
            study.add_trial(trial)
        history.add_trial(trial)
        records.append({**{name: trial.params[name] for name in space}, **trial.user_attrs["figures"]})
    return records
