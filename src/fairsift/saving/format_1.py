"""Format 1, which release 0.1.0 wrote: one pickle of a whole fitted mitigator and its input's description."""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairsift.saving.columns import Column
from fairsift.saving.fair_model import FairModel
from fairsift.saving.layout import FrameLayout


class _ReleasedModel:
    """Takes the fields of that release's FairModel."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_model = (module, name) == ("fairsift.mitigation.deployment", "FairModel")
        return _ReleasedModel if is_model else super().find_class(module, name)


def load_format_1(folder: Path) -> FairModel:
    with (folder / "model.pkl").open("rb") as file:
        old = _Unpickler(file).load()
    known = {name: tuple(sorted(keys)) for name, keys in old.categories.items()}
    columns = tuple(Column(name, kind, categories=known.get(name)) for name, kind in old.kinds.items())
    return replace(
        FairModel.of(old.mitigator, None, old.labels, old.rules), layout=FrameLayout(columns, tuple(old.kinds))
    )
