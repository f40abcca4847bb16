import warnings

import pytest
from sklearn.exceptions import ConvergenceWarning

from fairsift.common.parallel import ordered_map


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_warnings_reach_the_caller_wherever_the_work_runs(n_jobs):
    def double(number):
        warnings.warn(f"item {number}", ConvergenceWarning, stacklevel=1)
        return 2 * number

    with pytest.warns(ConvergenceWarning) as caught:
        assert list(ordered_map(double, range(3), n_jobs)) == [0, 2, 4]
    assert [str(found.message) for found in caught] == ["item 0", "item 1", "item 2"]
