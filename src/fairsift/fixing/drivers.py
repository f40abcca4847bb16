"""The columns that a fix should do without: those that name a group, and those that drive the gap."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fairsift.common.arrays import Bools, Ints
from fairsift.common.seeds import stream
from fairsift.data.association import coarse_codes, revealing_power, sample_rows
from fairsift.data.dataset import Dataset
from fairsift.data.groups import intersect
from fairsift.data.inputs import mix_rows
from fairsift.data.values import as_table, factorize
from fairsift.fixing.aim import Aim, columns_of
from fairsift.metrics import FP, TP
from fairsift.mitigation.blind_folds import Folds, HeldOut

_ROWS_FOR_A_GLANCE, _ROWS_OF_A_SIDE, _COLUMNS_TRIED = 500, 700, 6
_LEAST_SHARE_OF_GAP = 0.05


def sensitive_places(rows: Dataset) -> tuple[int, ...]:
    """In `rows.X`: the sensitive columns, and any that a group alone decides, such as a copy or a one-hot column."""
    names = {rule.column for rule in rows.rules}
    # For each row, the first row of its group.
    firsts = [np.unique(a.codes, return_index=True, return_inverse=True)[1:] for a in rows.attributes]
    leaders = [first[group] for first, group in firsts]

    def names_a_group(column: pd.Series) -> bool:
        for cells in (column.iloc[:_ROWS_FOR_A_GLANCE], column):  # the first few rule out nearly every column
            codes = factorize(cells)[0]
            if not any((codes == codes[leader[: len(codes)]]).all() for leader in leaders):
                return False
        return bool(np.ptp(codes))

    columns = enumerate(as_table(rows.X).items())
    return tuple(place for place, (name, column) in columns if name in names or names_a_group(column))


def driver_places(folds: Folds, base: HeldOut, rows: Dataset, aim: Aim) -> list[int]:
    """The columns that drive the gap in `base`'s scores, the strongest first.

    A column drives it as far as shuffling that column between the two groups narrows it.
    """
    sides = [np.flatnonzero(side & (folds.of_row == 0)) for side in _sides(rows, aim)]
    if min(map(len, sides)) < 2:
        return []
    sides = [side[sample_rows(len(side), _ROWS_OF_A_SIDE, folds.seed)] for side in sides]
    rng = stream(folds.seed, "drivers")
    sample = rng.permutation(np.concatenate(sides))
    is_worse_off, blinding = np.isin(sample, sides[0]), folds.blinding(base.recipe)
    X, in_order = folds.features(base.recipe, sample), np.arange(len(sample))
    given = blinding.keys if blinding.fills else blinding.kept

    def gap(shuffled: object = None) -> float:
        donors = np.array([rng.permutation(in_order) if key == shuffled else in_order for key in given])
        scores = base.models[0].score(mix_rows(X, donors))
        return float(abs(scores[is_worse_off].mean() - scores[~is_worse_off].mean()))

    suspects = _most_revealing(as_table(X).set_axis(given, axis=1), is_worse_off, {*blinding.fills, *rows.hidden})
    whole = gap()
    narrowed = {key: whole - gap(key) for key in suspects}
    drivers = sorted(
        (key for key in suspects if narrowed[key] > _LEAST_SHARE_OF_GAP * whole), key=lambda k: -narrowed[k]
    )
    return [blinding.keys.index(key) for key in drivers[: len(blinding.kept) - 1]]


def _sides(rows: Dataset, aim: Aim) -> list[Bools]:
    """The rows of the gap's two groups that its rate is taken over."""
    assert aim.gap is not None
    attribute = intersect([a for a in rows.attributes if a.name in columns_of(aim.gap)])
    cells = aim.gap.rate.denominator if aim.gap.rate else (TP, FP)
    is_counted = np.where(rows.y, TP in cells, FP in cells) if TP in cells or FP in cells else True
    return [np.equal(attribute.groups, name)[attribute.codes] & is_counted for name in aim.sides]


def _most_revealing(table: pd.DataFrame, is_worse_off: Bools, left_out: Collection[object]) -> list[object]:
    classes: Ints = is_worse_off.astype(np.intp)
    powers = {
        key: revealing_power(coarse_codes(cells, 6), classes) for key, cells in table.items() if key not in left_out
    }
    return sorted(powers, key=lambda key: -np.nan_to_num(powers[key]))[:_COLUMNS_TRIED]
