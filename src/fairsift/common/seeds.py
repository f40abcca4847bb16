"""Independent random streams from one seed."""

from zlib import crc32

import numpy as np

from fairsift.errors import InputError


def stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """A generator that depends on its arguments alone, so the order of work never changes a result."""
    return np.random.default_rng([seed, crc32(purpose.encode()), index])


def as_seed(random_state: object) -> int:
    """Turn scikit-learn's `random_state` into a seed, leaving NumPy's global generator alone."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**32:
        return int(random_state)
    raise InputError(f"The seed is {random_state!r}. Give a whole number from 0 to {2**32 - 1}.")
