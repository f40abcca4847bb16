"""The five public data sets, prepared as the studies use them, with sensitive columns kept as features."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fairsift.data.dataset import Dataset, Preparation, build_dataset
from fairsift.data.rules import GroupRule
from fairsift.datasets.sources import study_files
from fairsift.errors import InputError, suggestion

# fmt: off
_ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week", "native_country",
    "income",
]
_COMPAS_FEATURES = [
    "sex", "age", "age_cat", "race", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count",
    "c_charge_degree",
]
_GERMAN_COLUMNS = [
    "checking_account", "duration_months", "credit_history", "purpose", "credit_amount", "savings",
    "employed_since", "installment_rate", "personal_status", "other_debtors", "residence_since", "property",
    "age", "other_installment_plans", "housing", "existing_credits", "job", "dependants", "telephone",
    "foreign_worker", "credit",
]
# fmt: on


def _adult(train: Path, test: Path) -> Dataset:
    parts = [
        pd.read_csv(path, names=_ADULT_COLUMNS, skipinitialspace=True, na_values="?", comment="|")
        for path in (train, test)
    ]
    table = pd.concat(parts, ignore_index=True)
    table["income"] = table["income"].str.removesuffix(".")
    return build_dataset(
        "adult",
        table,
        target="income",
        favorable=">50K",
        sensitive={GroupRule("race"): "White"},
        features=_all_but(table, "income", "fnlwgt"),
        preparation=Preparation(len(table), left_out_columns={"fnlwgt": "a census sampling weight"}),
        meaning="an income over $50,000",
    )


def _bank(path: Path) -> Dataset:
    table = pd.read_csv(path, sep=";")
    return build_dataset(
        "bank",
        table,
        target="y",
        favorable="yes",
        sensitive={GroupRule("age", edges=(25, 60)): "25 to under 60"},
        features=_all_but(table, "y"),
        preparation=Preparation(len(table)),
        meaning="the client subscribes to a term deposit",
    )


def _compas(path: Path) -> Dataset:
    # The file names real people, so only these columns are ever read.
    table = pd.read_csv(path, usecols=[*_COMPAS_FEATURES, "days_b_screening_arrest", "is_recid", "two_year_recid"])
    kept = (
        table["days_b_screening_arrest"].between(-30, 30)
        & (table["is_recid"] != -1)
        & (table["c_charge_degree"] != "O")
    )
    reason = "ProPublica's filter: no arrest within 30 days of screening, no case, or a traffic offence"
    return build_dataset(
        "compas",
        table[kept],
        target="two_year_recid",
        favorable=0,
        sensitive={GroupRule("race"): "Caucasian"},
        features=_COMPAS_FEATURES,
        preparation=Preparation(
            len(table),
            dropped_rows={reason: int((~kept).sum())},
            left_out_columns={"all other columns": "they name people or give the outcome away"},
        ),
        meaning="no new offence within two years",
    )


def _german(path: Path) -> Dataset:
    table = pd.read_csv(path, sep=" ", names=_GERMAN_COLUMNS)
    table["sex"] = np.where(table["personal_status"].isin(["A92", "A95"]), "female", "male")
    return build_dataset(
        "german",
        table,
        target="credit",
        favorable=1,
        sensitive={GroupRule("sex"): "male"},
        features=_all_but(table, "credit"),
        preparation=Preparation(len(table)),
        meaning="a good credit risk",
    )


def _students(path: Path) -> Dataset:
    table = pd.read_csv(path, sep=";", encoding="utf-8-sig").rename(columns=str.strip)
    enrolled = table["Target"] == "Enrolled"
    return build_dataset(
        "students",
        table[~enrolled],
        target="Target",
        favorable="Graduate",
        sensitive={
            GroupRule("Debtor"): 0,
            GroupRule("Tuition fees up to date"): 1,
            GroupRule("Previous qualification", against_rest="1"): 1,
        },
        features=_all_but(table, "Target"),
        preparation=Preparation(len(table), {"still enrolled, so no outcome yet": int(enrolled.sum())}),
        meaning="the student graduates",
        scan_rules=(
            GroupRule("Age at enrollment", edges=(21, 30, 45, 60)),
            GroupRule("Admission grade", edges=(114, 133, 152, 171)),
        ),
    )


def _all_but(table: pd.DataFrame, *names: str) -> list[str]:
    return [name for name in table if name not in names]


STUDIES: dict[str, Callable[..., Dataset]] = {
    "adult": _adult,
    "bank": _bank,
    "compas": _compas,
    "german": _german,
    "students": _students,
}


def load_study(name: str) -> Dataset:
    if name not in STUDIES:
        raise InputError(f"There is no built-in data set {name!r}. {suggestion(name, STUDIES)}")
    paths = study_files(name)
    try:
        return STUDIES[name](*paths)
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise InputError(
            f"The {name} data in {paths[0].parent} is not in the publisher's form ({error}). "
            "Put the original file there, or remove it to download it again."
        ) from error
