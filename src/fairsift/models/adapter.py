"""The one way to ask a fitted classifier about rows, whatever its kind, labels and input."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fairsift.common.arrays import Bools, Floats
from fairsift.common.text import cause_of
from fairsift.data.encoding import TableEncoder, as_categories
from fairsift.data.inputs import as_input, column_names, take_columns
from fairsift.data.labels import Labels, encode_labels, label_key
from fairsift.data.values import as_column, factorize
from fairsift.errors import InputError, listing
from fairsift.models.inspecting import recorded_columns, without_encoding


@contextmanager
def refusals_explained() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the user's model may fail in any way
        raise InputError(
            f"The model refused the rows ({cause_of(error)}). Check that the columns hold what it was trained on."
        ) from error


@dataclass(frozen=True, eq=False)
class Model:
    estimator: Any  # the user's classifier, fitted
    labels: Labels  # as the estimator knows them
    columns: tuple[Any, ...] | None = None  # that it reads from a data frame, in its order
    encoder: TableEncoder | None = None  # ours, if it needs numbers
    categories: dict[Any, list[str]] | None = None  # of each text column, if it takes pandas' categories

    @classmethod
    def of(cls, fitted: Any, labels: Labels | None = None, pos_label: Any = None) -> "Model":
        """Wrap a classifier that the user fitted. Give the data's `labels`, or else the favourable one."""
        if isinstance(fitted, Model):
            return fitted
        if not hasattr(fitted, "predict") or isinstance(fitted, type):
            raise InputError(f"The model is {fitted!r}, which has no predict. Give a fitted classifier.")
        encoder, estimator = without_encoding(fitted)
        classes = getattr(estimator, "classes_", None)
        if classes is None and hasattr(estimator, "__sklearn_tags__") and not _is_fitted(estimator):
            raise InputError(f"The model {type(estimator).__name__} is not fitted. Fit it first.")
        if classes is not None:
            if labels and not {label_key(name) for name in classes} <= set(map(label_key, vars(labels).values())):
                raise InputError(
                    f"The model's classes are {listing(classes)}, but the true outcomes are "
                    f"{listing(vars(labels).values())}. Give the outcomes in the model's own labels."
                )
            labels = encode_labels({"the model's classes": classes}, labels.favorable if labels else pos_label)[1]
        elif labels is None:
            labels = Labels(1, 0) if pos_label is None else Labels(pos_label, None)
        columns = recorded_columns(encoder or estimator)
        return cls(estimator, labels, None if columns is None else tuple(map(str, columns)), encoder)

    def arranged(self, X: Any) -> Any:
        """With just the columns that it reads, in its order."""
        X = as_input(X)
        names = column_names(X)
        if self.columns is not None and names is not None and list(self.columns) != names:
            # LightGBM records its columns with underscores for spaces.
            by_name = {spelt: name for name in names for spelt in (str(name).replace(" ", "_"), str(name), name)}
            if absent := [name for name in self.columns if name not in by_name]:
                raise InputError(f"The rows lack {listing(absent)}, which the model was trained on. Add them.")
            X = take_columns(X, [by_name[name] for name in self.columns])
        return X

    def inputs(self, X: Any) -> Any:
        """The rows as the estimator was fitted on them."""
        X = self.arranged(X)
        if self.encoder is not None:
            return self.encoder.transform(X)
        return X if self.categories is None else as_categories(X, self.categories)

    def decide(self, X: Any) -> Bools:
        """The model's own decisions, True if favourable."""
        return self._decide(self.inputs(X))

    def score(self, X: Any) -> Floats:
        """From 0 to 1, for the favourable outcome: probabilities, or else squashed margins, or else the decisions."""
        return self._score(self.inputs(X))

    def decide_and_score(self, X: Any) -> tuple[Bools, Floats]:
        inputs = self.inputs(X)
        return self._decide(inputs), self._score(inputs)

    @property
    def favors_first_class(self) -> bool:
        """Then what the estimator says of its second class must be turned round."""
        classes = getattr(self.estimator, "classes_", None)
        if classes is None:  # scikit-learn's convention is the sorted order
            classes = sorted(label for label in vars(self.labels).values() if label is not None)
        return label_key(classes[0]) == label_key(self.labels.favorable)

    @refusals_explained()
    def _decide(self, inputs: Any) -> Bools:
        codes, decided = factorize(as_column(self.estimator.predict(inputs), "What the model predicts"))
        favorable, keys = label_key(self.labels.favorable), [label_key(label) for label in decided]
        others = set(keys) - {favorable}
        allowed = others if self.labels.unfavorable is None else {label_key(self.labels.unfavorable)}
        if len(others) > 1 or not others <= allowed or codes.min(initial=0) < 0:
            raise InputError(
                f"The model predicts {listing(decided, 4)}, but the favourable one is {str(self.labels.favorable)!r}. "
                "Give a model whose predict returns the two labels, and name the favourable one."
            )
        return np.array([key == favorable for key in keys], dtype=bool)[codes]

    @refusals_explained()
    def _score(self, inputs: Any) -> Floats:
        estimator = self.estimator
        # Weights or a fold may have left it only one outcome to learn.
        knows_both = len(getattr(estimator, "classes_", "ab")) == 2 and self.labels.unfavorable is not None
        if knows_both and hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(inputs), dtype=float)[:, 0 if self.favors_first_class else 1]
        if knows_both and hasattr(estimator, "decision_function"):
            margins = np.asarray(estimator.decision_function(inputs), dtype=float)
            return expit(-margins if self.favors_first_class else margins)
        return self._decide(inputs).astype(float)


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True
