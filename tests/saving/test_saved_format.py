"""A saved model is a pickle, so it opens later only if its classes keep their homes and fields."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from fairsift.common.formats import MODEL_FORMAT
from fairsift.detection import AuditSettings
from fairsift.running.mitigating import Plan, mitigate
from fairsift.running.training import Training


def layout_of(models):
    found = {}

    class Inspector(pickle.Pickler):
        def reducer_override(self, part):
            if type(part).__module__.startswith("fairsift."):
                found.setdefault(f"{type(part).__module__}.{type(part).__name__}", set()).update(vars(part))
            return NotImplemented

    Inspector(io.BytesIO()).dump(models)
    return {name: " ".join(sorted(fields)) for name, fields in sorted(found.items())}


def saved_models(demo):
    training = Training(demo.take(np.arange(600)), LogisticRegression(), 0.3, 0, n_jobs=1)
    quick = {"adversarial": {"n_steps": 5}, "lfr": {"max_iter": 2}, "exponentiated_gradient": {"max_iter": 2}}
    plans = [{"name": "all", **quick}, {"name": "thresholds", "worst_pair": {"selection_rate": 0.1}}]
    return [a.model for plan in plans for a in mitigate(Plan.of(plan), training, AuditSettings(), {}).attempts]


def test_the_classes_in_a_saved_model_are_those_of_its_format_version(demo):
    """If this fails, raise MODEL_FORMAT, write a migration, and add the new layout beside the earlier ones."""
    layouts = json.loads(Path(__file__).with_name("model_format.json").read_text())
    assert layout_of(saved_models(demo)) == layouts[str(MODEL_FORMAT)]
