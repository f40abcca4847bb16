"""How many of a sample's rows come from each cell. A cell is one group with one label."""

from collections.abc import Callable

import numpy as np

from fairsift.common.arrays import Floats, Ints

Sampler = Callable[[Ints, int, np.random.Generator], Ints]


def proportional(cell_sizes: Ints, size: int, rng: np.random.Generator) -> Ints:
    """The data's own shares."""
    return _apportion(cell_sizes / cell_sizes.sum(), size, rng)


def uniform(cell_sizes: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Shares drawn uniformly from the simplex, with at least one row a cell."""
    return 1 + _apportion(rng.dirichlet(np.ones(len(cell_sizes))), max(0, size - len(cell_sizes)), rng)


def _apportion(shares: Floats, size: int, rng: np.random.Generator) -> Ints:
    # A random offset rounds without bias, so that even the smallest cell is sometimes drawn.
    ends = np.floor(np.cumsum(shares) * size + rng.random()).clip(max=size).astype(int)
    ends[-1] = size
    return np.diff(ends, prepend=0)


SAMPLERS: dict[str, Sampler] = {"proportional": proportional, "uniform": uniform}
