"""The groups that a mitigator was fitted on, and how new rows map to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairsift.common.arrays import Ints
from fairsift.data.groups import Attribute, encode_attribute, intersect, sensitive_columns
from fairsift.data.labels import label_key
from fairsift.errors import InputError, listing

POOLED = "(small groups)"


class GroupIndex:
    """Maps each combination of sensitive values to a slot: its own, or one that the small groups share.

    Slot 0 is the reference. If even the pool of small groups is too small to fit anything to, its rows
    take no part in balancing, and are later treated as the reference is.
    """

    def __init__(self, attributes: Sequence[Attribute], min_size: int, counted: np.ndarray) -> None:
        joint = intersect(attributes)
        sizes = np.bincount(joint.codes[counted], minlength=len(joint.groups))
        if not sizes[joint.reference] or not sizes[joint.others].any():
            raise InputError("The reference group, or every other group, has no weight. Give them weights above 0.")
        # However few the rows, there must be someone to compare with the reference.
        self.min_size = min_size = min(min_size, int(sizes[joint.others].sum()))
        large = [joint.reference, *(code for code in joint.others if sizes[code] >= min_size)]
        small = [code for code in joint.others if sizes[code] < min_size]
        is_pooled = sizes[small].sum() >= min_size
        self.names = [joint.groups[code] for code in large] + [POOLED] * int(is_pooled)
        self.small_groups = [joint.groups[code] for code in small]
        self.shared_slot = len(large) if is_pooled else 0
        self.slot_of = dict.fromkeys(self.small_groups, self.shared_slot) | {
            joint.groups[code]: slot for slot, code in enumerate(large)
        }
        self._known = {a.name: {label_key(group): group for group in a.groups} for a in attributes}

    def slots(self, sensitive_features: Any) -> Ints:
        """Each row's slot. A new combination of known values counts as a small group; a new value is an error."""
        columns = sensitive_columns(sensitive_features)
        if len(columns) != len(self._known):
            raise InputError(
                f"sensitive_features has {len(columns)} columns, but the model was fitted on "
                f"{listing(self._known)}. Give the same ones."
            )
        if columns.keys() == self._known.keys():
            columns = {name: columns[name] for name in self._known}
        attributes = []
        for (name, known), column in zip(self._known.items(), columns.values(), strict=True):
            given = encode_attribute(name, column)
            if unseen := [group for group in given.groups if label_key(group) not in known]:
                raise InputError(
                    f"{name!r} holds {listing(unseen)}, which the model did not see when it was fitted. It knows "
                    f"{listing(known.values())}. Correct those rows, or fit again with that group in the data."
                )
            attributes.append(replace(given, groups=tuple(known[label_key(group)] for group in given.groups)))
        joint = intersect(attributes)
        return np.array([self.slot_of.get(group, self.shared_slot) for group in joint.groups])[joint.codes]

    def training_slots(self, attributes: Sequence[Attribute]) -> Ints:
        """As `slots`, but with -1 for the rows of small groups that could not be pooled."""
        joint = intersect(attributes)
        unfitted = set() if self.shared_slot else set(self.small_groups)
        return np.array([-1 if group in unfitted else self.slot_of[group] for group in joint.groups])[joint.codes]
