from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import optuna
import pandas as pd

from fairsift.clustering.observations import Layout, SampledModel
from fairsift.results import plain
from fairsift.selection import METHODS
from fairsift.tuning.advice import advise
from fairsift.tuning.recording import Recording


def test_a_large_recording_fits_a_64_kb_column_and_comes_back_exactly():
    rng, study = np.random.default_rng(0), optuna.create_study()
    layout = Layout(tuple(("a", f"é{n}") for n in range(51)), np.array([[1, 0]]), 3, rng.random((51, 4)))
    models = (SampledModel(None, "no luck"), *(SampledModel(rng.random((8, 51, 4))) for _ in range(20)))
    recording = Recording(layout, models, models[:5])
    assert Recording.load(study) is None
    recording.store(study)
    assert study.user_attrs["recording_pieces"] > 1
    assert max(len(str(value).encode()) for value in study.user_attrs.values()) < 65_000
    assert plain(Recording.load(study)) == plain(recording)


def test_the_advice_is_the_cheapest_setting_that_works_in_each_context():
    stops = {0.1: [4, 12], 0.2: [5, 6], 0.3: [9, 11], 0.4: [8, 9]}

    def by_context(method):
        # The second context needs 9 models, though 5 do by luck.
        models = [method.max_models] * 2 if method.stopping == "fixed" else stops[method.max_mad]
        return pd.DataFrame({"models": models, "fresh_correlation": [0.8, 0.6 if models[1] in (4, 6, 7, 8) else 0.8]})

    replay = SimpleNamespace(by_context=by_context, fewest_usable=lambda count: count)
    trials = pd.DataFrame(
        (mad, 10, np.mean(models), models.count(4), models.count(12)) for mad, models in stops.items()
    ).set_axis(["max_mad", "min_metrics", "mean_models", "contexts_at_first_check", "contexts_at_cap"], axis=1)
    method = replace(METHODS["proposed"], max_models=12)
    assert advise(trials, replay, method).settings == {"max_mad": 0.4, "min_metrics": 10}
    assert advise(trials[:2], replay, method).settings == {"stopping": "fixed", "max_models": 9}
