"""How strongly each pair of metrics moves together, and how sure that figure is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairsift.arrays import Floats
from fairsift.metrics.rates import divide
from fairsift.selection.observations import Observations


class Measure(ABC):
    """A measure of correlation, over the observations in which both metrics are defined."""

    @abstractmethod
    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """Sums over all models, shaped (sum, metric, metric), and the part that each model adds to them."""

    @abstractmethod
    def from_sums(self, sums: Floats) -> Floats:
        """The correlations, from sums shaped (..., sum, metric, metric)."""


@dataclass(frozen=True)
class Pearson(Measure):
    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        defined = ~np.isnan(values)
        flat = values.reshape(-1, values.shape[-1])
        # Measuring from a value that occurs keeps a constant metric exactly constant.
        origin = flat[np.isnan(flat).argmin(axis=0), np.arange(flat.shape[1])]
        x, d = np.where(defined, values - origin, 0), defined.astype(float)
        by_model = np.stack([d.mT @ d, x.mT @ d, (x * x).mT @ d, x.mT @ x], axis=1)
        return by_model.sum(axis=0), by_model

    def from_sums(self, sums: Floats) -> Floats:
        n, linear, squares, products = np.moveaxis(sums, -3, 0)
        spread = n * squares - linear**2
        spread[spread <= 1e-12 * n * squares + 1e-18] = 0  # what rounding leaves of a constant
        return divide(n * products - linear * linear.mT, np.sqrt(spread * spread.mT)).clip(-1, 1)


@dataclass(frozen=True)
class Kendall(Measure):
    """Tau-b, for all pairs of metrics at once, as products of the signs of differences."""

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        n_models, n_comparisons, n_metrics = values.shape
        flat = values.reshape(-1, n_metrics)
        defined = ~np.isnan(flat)
        total, by_model = np.zeros((2, n_metrics, n_metrics)), np.zeros((n_models, 2, n_metrics, n_metrics))
        for model, own in enumerate(values):
            # Pairs of this model's observations with its own and the earlier models' observations.
            end = (model + 1) * n_comparisons
            shape = (model + 1, -1, n_metrics)
            earlier = flat[:end, None]
            signs = np.subtract(earlier > own, earlier < own, dtype=np.float32).reshape(shape)
            both = (defined[:end, None] & ~np.isnan(own)).reshape(shape).astype(np.float32)
            blocks = np.stack([signs.mT @ signs, np.abs(signs).mT @ both], axis=1).astype(float)
            blocks[model] /= 2  # pairs within the model were met in both orders
            by_model[:model] += blocks[:model]
            by_model[model] = blocks.sum(axis=0)
            total += by_model[model]
        return total, by_model

    def from_sums(self, sums: Floats) -> Floats:
        agreement, untied = np.moveaxis(sums, -3, 0)
        return divide(agreement, np.sqrt(untied * untied.mT))


MEASURES: dict[str, Measure] = {"pearson": Pearson(), "kendall": Kendall()}

_ERROR_FLOOR = 0.25  # over the root of the observations: a few models can agree by luck
_SPLIT_WEIGHT = 0.7


class Correlations:
    """Matrices over the metrics, NaN where one of the two is constant or they are never both defined."""

    def __init__(self, observations: Observations, measure: Measure, absolute: bool, margin: float) -> None:
        self._observations, self._measure, self._margin = observations, measure, margin
        self._sums, self._sums_by_model = measure.sums(observations.values)
        self.signed = measure.from_sums(self._sums)
        self.strength = np.abs(self.signed) if absolute else self.signed  # what the threshold applies to

    @cached_property
    def model_error(self) -> Floats:
        """The standard error from leaving out one model at a time. NaN if one model carries the whole figure."""
        defined = (~np.isnan(self._observations.values)).reshape(-1, len(self.signed)).astype(float)
        floor = divide(np.array(_ERROR_FLOOR), np.sqrt(defined.T @ defined))
        error = _jackknife_error(self._measure.from_sums(self._sums - self._sums_by_model))
        return np.maximum(error, np.where(np.abs(self.signed) > 1 - 1e-12, 0, floor))

    @cached_property
    def split_error(self) -> Floats:
        """The standard error from leaving out one block of test rows at a time."""
        replicates = self._observations.values_without_each_block()
        return _jackknife_error(np.array([self._measure.from_sums(self._measure.sums(v)[0]) for v in replicates]))

    @cached_property
    def error(self) -> Floats:
        """With only two groups to an attribute, a correlation hangs on the test rows too, so they count."""
        references = self._observations.layout.comparisons[:, 1]
        if len(set(references)) < len(references):
            return self.model_error
        return np.hypot(self.model_error, _SPLIT_WEIGHT * np.nan_to_num(self.split_error))

    @property
    def lower_bound(self) -> Floats:
        return self.strength - self._margin * self.error


def _jackknife_error(replicates: Floats) -> Floats:
    return np.sqrt((len(replicates) - 1) * replicates.var(axis=0))
