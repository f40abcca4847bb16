"""Training each context's models once, and keeping their counts for the trials to replay."""

import base64
import json
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from fairsift.clustering.observations import Layout, SampledModel
from fairsift.common.parallel import ordered_map
from fairsift.results import plain
from fairsift.selection import Method
from fairsift.selection.context import Context

if TYPE_CHECKING:
    from optuna import Study

_PIECE = 60_000  # characters. MySQL's text column, the smallest, holds 65,535
_MODELS_IN_A_BATCH = 5  # whole contexts differ so much in cost that workers would stand idle at the end


@dataclass(frozen=True)
class Recording:
    """One context's sampled models, and the fresh ones that judge the clusters."""

    layout: Layout
    models: tuple[SampledModel, ...]
    fresh: tuple[SampledModel, ...]

    def store(self, study: "Study") -> None:
        """As compressed JSON, in pieces. Their number is written last, so a killed write reads as no recording."""
        text = base64.b64encode(zlib.compress(json.dumps(plain(self)).encode())).decode()
        starts = range(0, len(text), _PIECE)
        for number, start in enumerate(starts):
            study.set_user_attr(f"recording_{number}", text[start : start + _PIECE])
        study.set_user_attr("recording_pieces", len(starts))

    @classmethod
    def load(cls, study: "Study") -> "Recording | None":
        attributes = study.user_attrs
        if "recording_pieces" in attributes:
            text = "".join(attributes[f"recording_{number}"] for number in range(attributes["recording_pieces"]))
            return cls.from_plain(json.loads(zlib.decompress(base64.b64decode(text))))
        # Format 1 kept the JSON whole.
        return cls.from_plain(attributes["recording"]) if "recording" in attributes else None

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> "Recording":
        def restored(key: str) -> tuple[SampledModel, ...]:
            return tuple(SampledModel(None if m["error"] else np.array(m["counts"]), m["error"]) for m in stored[key])

        layout = stored["layout"]
        groups = tuple((attribute, group) for attribute, group in layout["groups"])
        weights = np.array(layout["row_weights"]) if layout.get("row_weights") else None
        return cls(
            Layout(groups, np.array(layout["comparisons"]), layout["unobserved"], weights),
            restored("models"),
            restored("fresh"),
        )


def record_contexts(
    build: Callable[[Any], Context],
    keys: Sequence[Hashable],
    method: Method,
    seed: int,
    n_fresh: int,
    n_jobs: int | None,
) -> Iterator[Recording]:
    """A recording for each key, as soon as it is finished. `build` makes a key's context, in the workers."""
    wanted = [
        (index, fresh) for fresh, count in ((False, method.max_models), (True, n_fresh)) for index in range(count)
    ]
    batches = [wanted[at : at + _MODELS_IN_A_BATCH] for at in range(0, len(wanted), _MODELS_IN_A_BATCH)]
    trained = ordered_map(_Trainer(build, method, seed), [(key, batch) for key in keys for batch in batches], n_jobs)
    while parts := list(islice(trained, len(batches))):
        models = tuple(model for _, batch in parts for model in batch)
        yield Recording(parts[0][0], models[: method.max_models], models[method.max_models :])


class _Trainer:
    """Keeps its latest context, since a worker's next batch is nearly always of the same one."""

    def __init__(self, build: Callable[[Any], Context], method: Method, seed: int) -> None:
        self._build = build
        self._sampling = {"sampler": method.part("sampler"), "sample_size": method.sample_size, "seed": seed}
        self._latest: dict[Hashable, Context] = {}

    def __call__(self, item: tuple[Hashable, list[tuple[int, bool]]]) -> tuple[Layout, list[SampledModel]]:
        key, batch = item
        context = self._latest.get(key) or self._build(key)
        self._latest = {key: context}
        return context.layout, [context.train(index, fresh=fresh, **self._sampling) for index, fresh in batch]
