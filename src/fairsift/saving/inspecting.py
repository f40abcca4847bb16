"""What a fitted model tells of itself: its parts, its columns and the packages that it needs."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle

from fairsift.data.encoding import TableEncoder
from fairsift.models import Model
from fairsift.models.inspecting import is_catboost, recorded_columns
from fairsift.saving.columns import PANDAS_MISSING, Column, Kind, has_none_for_gaps, is_misread
from fairsift.saving.xgboost_categories import Recorded, legible, recorded_categories

_ROW_HOLDERS = (
    "sklearn.neighbors.",
    "sklearn.gaussian_process.",
    "sklearn.semi_supervised._label_propagation.",
    "sklearn.svm._classes.SVC",
    "sklearn.svm._classes.NuSVC",
    "sklearn.kernel_approximation.Nystroem",
    "sklearn.impute._knn.",
    "sklearn.decomposition._kernel_pca.",
)
_XGBOOST_BOOSTER = "xgboost.core.Booster"
_SIGNATURE_TYPES: dict[str, tuple[Kind, str | None]] = {
    "boolean": ("boolean", "bool"),
    "integer": ("number", "int32"),
    "long": ("number", "int64"),
    "float": ("number", "float32"),
    "double": ("number", "float64"),
    "string": ("text", None),
    "datetime": ("date", "datetime64[ns]"),
}


def parts_of(model: object) -> list[Any]:
    """Every object, class and function that a pickle of the model would hold."""
    parts = []

    class Inspector(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            parts.append(part)
            return super().reducer_override(part)

    with Path(os.devnull).open("wb") as nowhere:
        Inspector(nowhere).dump(model)
    return parts


def holds_training_rows(model: object) -> bool:
    return any(_class_path(part).startswith(_ROW_HOLDERS) for part in parts_of(model))


def signature_columns(inputs: list[dict[str, Any]]) -> list[Column] | None:
    """From the inputs of an MLflow signature. None if they have no names."""
    if not inputs or not all("name" in spec for spec in inputs):
        return None
    columns = []
    for spec in inputs:
        kind, dtype = _SIGNATURE_TYPES.get(spec["type"], ("unknown", None))
        # MLflow calls a column required if it had no gaps, so "NA" in it was no gap.
        words = tuple(sorted(PANDAS_MISSING - {""})) if spec.get("required", True) else ()
        columns.append(Column(str(spec["name"]), kind, dtype, real_words=words))
    return columns


def estimator_columns(estimator: Any, declared: list[Column] | None = None) -> list[Column] | None:
    """The columns that it was fitted on, in order, with all that it and its signature say of their types."""
    typed = [Column.from_dtype(str(name), dtype) for name, dtype in getattr(estimator, "dtypes_in_", {}).items()]
    by_name = {column.name: column for column in (*(declared or ()), *typed)}
    if (names := recorded_columns(estimator)) is not None:
        # LightGBM writes a name's spaces as underscores.
        respelled = {name.replace(" ", "_"): column for name, column in by_name.items()} | by_name
        by_name = {column.name: column for column in (respelled.get(name, Column(name)) for name in map(str, names))}
    parts, column_names = parts_of(estimator) if by_name else [], list(by_name)
    coded_by_us = {name for part in parts if isinstance(part, Model) for name in part.categories or ()}
    for part in parts:
        for name, facts in _type_facts(part, column_names):
            if "dtype" in facts and name in coded_by_us:
                continue
            if name in by_name and (by_name[name].kind in ("unknown", "text") or "dtype" in facts):
                by_name[name] = replace(by_name[name], **facts)
        for position in part.get_cat_feature_indices() if is_catboost(part) and part.is_fitted() else ():
            if (name := part.feature_names_[position]) in by_name and by_name[name].kind == "unknown":
                by_name[name] = replace(by_name[name], kind="code")
    return list(by_name.values()) or None


def columns_by_position(estimator: Any, schema: Sequence[Column] | None) -> dict[str, Recorded]:
    """Those whose categories neither the schema nor XGBoost can name, with what XGBoost recorded of them."""
    unlisted = {column.name for column in schema or () if column.dtype == "category" and column.categories is None}
    boosters = [part for part in parts_of(estimator) if _class_path(part) == _XGBOOST_BOOSTER] if unlisted else []
    recorded = {name: names for booster in boosters for name, names in recorded_categories(booster).items()}
    return {name: names for name, names in recorded.items() if name in unlisted and legible(names) is None}


def _class_path(part: Any) -> str:
    return f"{type(part).__module__}.{type(part).__name__}"


def _type_facts(part: Any, names: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    home = _class_path(part)
    if isinstance(part, TableEncoder):
        for name, kind in getattr(part, "kinds_", {}).items():
            yield name, _key_facts(part.categories_[name]) if kind == "category" else {"kind": kind}
    elif isinstance(part, Model):
        yield from ((name, _key_facts(keys)) for name, keys in (part.categories or {}).items())
    elif home == _XGBOOST_BOOSTER:
        for name, recorded in recorded_categories(part).items():
            yield name, _category_facts(legible(recorded))
    elif home == "lightgbm.basic.Booster" and part.pandas_categorical:
        positions = part.params.get("categorical_column") or part.params.get("categorical_feature") or ()
        if [name.replace(" ", "_") for name in names] == part.feature_name():
            for position, values in zip(positions, part.pandas_categorical, strict=False):
                yield names[position], _category_facts(values)
    elif home.startswith("sklearn.impute.") and getattr(part, "missing_values", "") is None:
        yield from ((name, {"none_for_gaps": True}) for name in getattr(part, "feature_names_in_", ()))
    elif home.startswith(("sklearn.preprocessing.", "sklearn.pipeline.Pipeline")):
        encoder = part.steps[-1][1] if hasattr(part, "steps") else part
        inputs, categories = getattr(part, "feature_names_in_", ()), getattr(encoder, "categories_", ())
        for name, values in zip(inputs, categories, strict=True) if len(inputs) == len(categories) else ():
            # Only these would pandas misread. Other text may have been made by an earlier step.
            if any(isinstance(value, str) and is_misread(value) for value in values):
                yield name, _text_facts(values)
            if has_none_for_gaps(values):
                yield name, {"none_for_gaps": True}


def _key_facts(keys: list[str]) -> dict[str, Any]:
    """Of a column that we encode, from the keys of its categories. Only some would pandas misread."""
    words = [word for word in PANDAS_MISSING if word and word.casefold() in keys]
    return _text_facts(words) if words or any(re.fullmatch(r"0\d+", key) for key in keys) else {}


def _category_facts(values: list[Any] | None) -> dict[str, Any]:
    """Of a column that was given as pandas' categories, from their names if those are known."""
    return {"dtype": "category"} | (_text_facts(values) if values and isinstance(values[0], str) else {})


def _text_facts(values: Any) -> dict[str, Any]:
    return {"kind": "text", "real_words": tuple(sorted(PANDAS_MISSING.intersection(values)))}
