"""The version stamped on everything that users keep.

A change to one of these formats raises its number, and comes with a tested migration from every earlier one.
"""

from fairsift.errors import InputError

RESULT_FORMAT = 1  # result.json
RUN_FORMAT = 1  # the names and meanings of an MLflow run's tags, metrics and artifacts
MODEL_FORMAT = 2  # model.json, and so the names and fields of the classes that saving/format_2.py writes
STUDY_FORMAT = 2  # Optuna studies, with the sampled models' counts in them


def check_format(found: int, current: int, what: str) -> None:
    if found > current:
        raise InputError(
            f"{what} has format version {found}, and this fairsift reads up to {current}. Upgrade fairsift."
        )
