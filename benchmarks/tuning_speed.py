"""The 20 contexts: tuning against the training that it needs, and one worker against two."""

import tempfile
from functools import partial
from itertools import product

import numpy as np
from common import FAIRSIFT, STUDY_MODELS, STUDY_SETS, cost, model, seconds, show
from joblib.externals.loky import get_reusable_executor

from fairsift.dask_workers import on_dask
from fairsift.datasets.studies import load_study
from fairsift.running.training import build_context
from fairsift.selection import METHODS
from fairsift.tuning.recording import record_contexts


def train_all(n_jobs: int | None, n_fresh: int = 0) -> None:
    """The workers' start is timed too."""
    get_reusable_executor().shutdown()
    sets, models = {name: load_study(name) for name in STUDY_SETS}, {name: model(name) for name in STUDY_MODELS}
    build = partial(build_context, sets, models, 0.3, 0)
    list(record_contexts(build, list(product(sets, models)), METHODS["proposed"], 0, n_fresh, n_jobs))


def train_on_dask() -> None:
    with on_dask(n_jobs=2):
        train_all(None)


def main() -> None:
    engines = (partial(train_all, 1), partial(train_all, 2), train_on_dask)
    # In turns, so that a slow spell of the machine does not fall on one engine.
    one, two, dask = np.mean([[seconds(work) for work in engines] for _ in range(2)], axis=0)
    rows = [
        [name, time, one / time]
        for name, time in {"One worker": one, "Two workers": two, "Two Dask workers": dask}.items()
    ]
    show("Training 30 models in each of the 20 contexts", ["Engine", "Seconds", "Speed-up"], rows)

    training = seconds(partial(train_all, -1, n_fresh=30))
    get_reusable_executor().shutdown()
    with tempfile.TemporaryDirectory() as folder:
        tuning = cost([*FAIRSIFT, "tune", f"tune.datasets=[{','.join(STUDY_SETS)}]"], folder)
    header = ["Training the 1,200 models", "`fairsift tune`, from empty stores", "Ratio"]
    show(
        "All 130 trials over the 20 contexts, in seconds",
        header,
        [[training, tuning.seconds, tuning.seconds / training]],
    )


if __name__ == "__main__":
    main()
