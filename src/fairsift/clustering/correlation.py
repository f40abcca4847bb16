"""How strongly each pair of metrics moves together, and how sure that figure is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairsift.clustering.observations import Observations
from fairsift.common.arrays import Floats
from fairsift.metrics.rates import divide

_PAIRS_AT_ONCE = 8_000  # few enough to stay in the processor's cache
MARGIN = 1.28  # standard errors below the estimate: a one-sided 90% bound


class Measure(ABC):
    """A measure of correlation, over the observations in which both metrics are defined."""

    @abstractmethod
    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """Sums over all models, shaped (sum, metric, metric), and the part that each model adds to them."""

    @abstractmethod
    def from_sums(self, sums: Floats) -> Floats:
        """The correlations, from sums shaped (..., sum, metric, metric)."""

    def of_differences(self, differences: Floats) -> Floats:
        """The correlations, from the differences within random pairs of observations, shaped (pair, metric)."""
        return self.from_sums(self.sums(differences[None].astype(float))[0])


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
        flat = values.reshape(-1, values.shape[-1])
        step = max(1, _PAIRS_AT_ONCE // (len(flat) * values.shape[1]))
        chunks = [values[start : start + step] for start in range(0, len(values), step)]
        with_all = np.concatenate([self._over_pairs(chunk, flat[None]) for chunk in chunks])
        # A pair of observations is met in both orders: once by each of their models, or twice by one.
        return with_all.sum(axis=0) / 2, with_all - self._over_pairs(values, values) / 2

    def of_differences(self, differences: Floats) -> Floats:
        return self.from_sums(self._agreement(differences[None])[0])

    def _over_pairs(self, ones: Floats, others: Floats) -> Floats:
        """For each model, the agreement and the untied pairs between its observations and the others."""
        return self._agreement((ones[:, :, None] - others[:, None]).reshape(len(ones), -1, ones.shape[-1]))

    @staticmethod
    def _agreement(differences: Floats) -> Floats:
        signs = np.subtract(differences > 0, differences < 0, dtype=np.float32)
        defined = (differences == differences).astype(np.float32)
        return np.stack([signs.mT @ signs, np.abs(signs).mT @ defined], axis=1).astype(float)

    def from_sums(self, sums: Floats) -> Floats:
        agreement, untied = np.moveaxis(sums, -3, 0)
        return divide(agreement, np.sqrt(untied * untied.mT))


MEASURES: dict[str, Measure] = {"pearson": Pearson(), "kendall": Kendall()}

_ERROR_FLOOR = 0.25  # over the root of the observations: a few models can agree by luck
_SPLIT_WEIGHT = 0.7


class Correlations(ABC):
    """Matrices over the metrics, NaN where one of the two is constant or they are never both defined."""

    def __init__(self, signed: Floats, absolute: bool, margin: float) -> None:
        self.signed, self._margin = signed, margin
        self.strength = np.abs(signed) if absolute else signed  # what the threshold applies to

    @property
    @abstractmethod
    def error(self) -> Floats:
        """The standard error of each correlation."""

    @property
    @abstractmethod
    def split_error(self) -> Floats:
        """The standard error that is due to the test rows, or NaN if it is not measured apart."""

    @property
    def lower_bound(self) -> Floats:
        return self.strength - self._margin * self.error


class SampledCorrelations(Correlations):
    """Over the sampled models' own counts, with errors by the jackknife."""

    def __init__(self, observations: Observations, measure: Measure, absolute: bool, margin: float) -> None:
        self._observations, self._measure = observations, measure
        self._sums, self._sums_by_model = measure.sums(observations.values)
        super().__init__(measure.from_sums(self._sums), absolute, margin)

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


def _jackknife_error(replicates: Floats) -> Floats:
    return np.sqrt((len(replicates) - 1) * replicates.var(axis=0))
