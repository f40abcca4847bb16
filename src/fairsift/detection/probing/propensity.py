"""The chance that a row is in the group and not the reference, given its controls: by strata, or by a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Floats, Ints
from fairsift.data.values import column_kind, factorize
from fairsift.detection.probing.rows import Masses
from fairsift.errors import InputError
from fairsift.metrics.rates import divide

MOST_CATEGORIES = 300  # of a control in a model. The rarer ones are taken as one
_FEW_VALUES = 10  # a number with no more values than this is a category
# With as many rows to a stratum, even numbers are matched exactly. Crossed with other controls, they thin out.
_ROWS_PER_STRATUM, _ROWS_PER_CROSSED_STRATUM = 4, 20
_ROWS_PER_TERM = 5  # of the smaller side
_MOST_KNOTS, _MOST_OPTIONAL_TERMS, _MOST_TERMS = 12, 120, 1_000
_RIDGE = 0.01  # keeps the fit finite where the sides do not overlap
_CHUNK = 16_384


@dataclass(frozen=True)
class Control:
    codes: Ints  # 0 is a missing value. For a number or a date, the others are in order
    numbers: Floats | None  # None for a category

    @classmethod
    def of(cls, column: pd.Series) -> "Control":
        if column_kind(column) == "category":
            return cls(factorize(column)[0] + 1, None)
        if column_kind(column) == "date":
            column = (column - column.min()).dt.total_seconds()
        numbers = column.to_numpy(float, na_value=np.nan)
        distinct, codes = np.unique(numbers, return_inverse=True)
        codes = np.where(np.isnan(numbers), 0, codes + 1)
        return cls(codes, numbers if np.count_nonzero(~np.isnan(distinct)) > _FEW_VALUES else None)

    @property
    def is_too_varied(self) -> bool:
        """Whether a model must take some of its categories as one."""
        return self.numbers is None and len(np.unique(self.codes)) > MOST_CATEGORIES

    def take(self, rows: Ints | Bools) -> "Control":
        return Control(self.codes[rows], None if self.numbers is None else self.numbers[rows])


@dataclass(frozen=True)
class Propensity:
    """A logistic fit. Strata are the fit that has a term for each of them."""

    chance: Floats
    has_counterpart: Bools
    leverage: Floats  # how much of a person's own side the fit has learned by heart
    masses: Masses
    strata: Ints | None = None
    terms: Floats | None = None  # (row, term), for a model
    inverse: Floats | None = None  # of the model's information matrix

    def explained(self, values: Floats) -> Floats:
        """The part of the values that the controls account for, with rows counted by their overlap."""
        overlap = self.masses.weights * self.chance * (1 - self.chance)
        if self.strata is not None:
            means = divide(np.bincount(self.strata, overlap * values), np.bincount(self.strata, overlap))
            return np.nan_to_num(means)[self.strata]
        assert self.terms is not None
        assert self.inverse is not None
        return _times(self.terms, self.inverse @ _summed(self.terms, overlap * values))


def strata_of(controls: Sequence[Control], people: Ints) -> Ints | None:
    """Each row's stratum, or None if matching exactly would leave out too many rows."""
    strata = np.zeros(len(people), dtype=np.intp)
    for control in controls:
        strata = pd.factorize(strata * (control.codes.max() + 1) + control.codes)[0]
    sizes = np.bincount(strata, people)
    if any(control.numbers is not None for control in controls):
        enough = _ROWS_PER_STRATUM if len(controls) == 1 else _ROWS_PER_CROSSED_STRATUM
        return strata if len(sizes) * enough <= people.sum() else None
    return strata if len(controls) == 1 or 2 * np.count_nonzero(sizes == 1) <= people.sum() else None


def by_strata(strata: Ints, in_group: Bools, masses: Masses) -> Propensity:
    sizes = np.bincount(strata, masses.weights)[strata]
    chance = np.bincount(strata, masses.weights * in_group)[strata] / sizes
    return Propensity(chance, _is_shared(strata, in_group), masses.squares / masses.weights / sizes, masses, strata)


def by_model(controls: Sequence[Control], in_group: Bools, masses: Masses) -> Propensity:
    """A row has a counterpart if the other side has its categories, and rows whose chances reach its own."""
    is_shared = np.ones(len(in_group), dtype=bool)
    for control in controls:
        is_shared &= _is_shared(control.codes if control.numbers is None else control.codes.clip(max=1), in_group)
    chance, leverage = in_group.astype(float), np.zeros(len(in_group))
    if in_group[is_shared].all() or not in_group[is_shared].any():
        return Propensity(chance, np.zeros_like(is_shared), leverage, masses, np.zeros(len(chance), dtype=np.intp))
    smaller_side = np.bincount(in_group[is_shared], masses.people[is_shared]).min()
    terms = _terms(controls, masses.people * is_shared, int(smaller_side // _ROWS_PER_TERM))
    fitted, inverse = _fit(terms, in_group, masses.weights * is_shared)
    chance = np.where(is_shared, fitted, chance)
    reach = np.concatenate([((part @ inverse) * part).sum(axis=1) for _, part in _chunks(terms)])
    leverage = masses.squares / masses.weights * chance * (1 - chance) * reach
    ours, theirs = chance[is_shared & in_group], chance[is_shared & ~in_group]
    is_shared &= (chance >= ours.min() - 1e-3 * chance) & (1 - chance >= 1 - theirs.max() - 1e-3 * (1 - chance))
    return Propensity(chance, is_shared, leverage, masses, None, terms, inverse)


def _is_shared(codes: Ints, in_group: Bools) -> Bools:
    ours, everyone = np.bincount(codes, in_group), np.bincount(codes)
    return ((ours > 0) & (ours < everyone))[codes]


def _terms(controls: Sequence[Control], people: Ints, room: int) -> Floats:
    """A term for each category, a bent line for each number, and as far as there is `room`, products of two."""
    room = min(room, _MOST_OPTIONAL_TERMS)
    n_numbers = sum(control.numbers is not None for control in controls)
    n_knots = int(np.clip(room // max(2 * n_numbers, 1), 1, _MOST_KNOTS))
    columns: list[np.ndarray] = [np.ones(len(people), dtype=bool)]
    of_numbers, of_categories = list[list[np.ndarray]](), list[list[np.ndarray]]()
    for control in controls:
        sizes = np.bincount(control.codes, people)
        if control.numbers is None:
            commonest = np.argsort(-sizes, kind="stable")[:MOST_CATEGORIES]
            # One category needs no term: the commonest, or else the rare ones together.
            named = commonest[int(np.count_nonzero(sizes) <= MOST_CATEGORIES) :]
            indicators = [control.codes == code for code in named if sizes[code]]
            columns += indicators
            of_categories.append(indicators[:_FEW_VALUES])
        else:
            curve = _curve(control.codes, control.numbers, people, n_knots)
            columns += curve + [control.codes == 0] * bool(sizes[0])
            of_numbers.append(curve[:1])
    if len(columns) > _MOST_TERMS:
        raise InputError(
            f"The controls need a model of {len(columns):,} terms; the limit is {_MOST_TERMS:,}. "
            "Give fewer controls, or merge their rarer categories."
        )
    pairs = sorted(combinations(of_numbers + of_categories, 2), key=lambda pair: len(pair[0]) * len(pair[1]))
    factors = [(one, other) for ones, others in pairs for one in ones for other in others]
    columns += [one * other for one, other in factors[: max(0, room - n_knots * n_numbers)]]
    return np.array(columns, dtype=np.float32).T


def _curve(codes: Ints, numbers: Floats, people: Ints, n_knots: int) -> list[np.ndarray]:
    """The number's normal score, bends in that, and the number itself. Ranks tame a long tail such as income's."""
    from scipy.special import ndtri

    sizes = np.bincount(codes, people)[1:]
    ranks = (sizes.cumsum() - sizes / 2 + 0.5) / (sizes.sum() + 1)
    normal = np.append(0, ndtri(ranks))[codes]
    knots = ndtri(np.arange(1, n_knots + 1) / (n_knots + 1))
    bends = [np.abs(normal - knot) for knot in knots]
    is_finite = np.isfinite(numbers) & (people > 0)
    plain = np.where(is_finite, numbers, 0)
    plain /= np.abs(plain).max() or 1  # so that no square overflows
    plain = (plain - divide(plain @ people, is_finite @ people)) * is_finite
    plain = np.nan_to_num(divide(plain, np.sqrt(plain**2 @ people / people.sum())))
    return [column.astype(np.float32) for column in (normal, *bends, plain)]


def _fit(terms: Floats, in_group: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """Newton's method, written out since the interval needs its matrix. The chances, and that matrix's inverse."""
    from scipy.special import expit

    coefficients, chance = np.zeros(terms.shape[1]), np.full(len(terms), 0.5)
    for _ in range(50):
        overlap = np.sqrt(weights * chance * (1 - chance))
        scaled = (part * overlap[rows, None] for rows, part in _chunks(terms))
        inverse = np.linalg.inv(sum((part.T @ part for part in scaled), _RIDGE * np.eye(len(coefficients))))
        slope = _summed(terms, weights * (in_group - chance)) - _RIDGE * coefficients
        step = inverse @ slope
        if step @ slope < 1e-8:
            break
        coefficients += step / max(1, np.abs(step).max() / 4)  # a long step can overshoot
        chance = expit(_times(terms, coefficients))
    return chance, inverse


def _chunks(terms: Floats) -> Iterator[tuple[slice, Floats]]:
    """In full precision, a few rows at a time, so that memory holds only one copy of the terms."""
    for start in range(0, len(terms), _CHUNK):
        yield slice(start, start + _CHUNK), terms[start : start + _CHUNK].astype(float)


def _times(terms: Floats, coefficients: Floats) -> Floats:
    return np.concatenate([part @ coefficients for _, part in _chunks(terms)])


def _summed(terms: Floats, values: Floats) -> Floats:
    return np.sum([values[rows] @ part for rows, part in _chunks(terms)], axis=0)
