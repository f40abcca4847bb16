"""Names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
# Shaped (..., 4), in the order TP, FP, FN, TN. Whole numbers unless the rows are weighted.
Counts = NDArray[Any]
