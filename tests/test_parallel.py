import os
import signal
import subprocess
import sys
import time
import warnings
from contextlib import closing
from itertools import islice

import psutil
import pytest
import sklearn
from sklearn.exceptions import ConvergenceWarning
from support import running, wait_for

from fairsift.common import progress
from fairsift.common.parallel import ordered_map


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_warnings_reach_the_caller_wherever_the_work_runs(n_jobs):
    def double(number):
        warnings.warn(f"item {number}", ConvergenceWarning, stacklevel=1)
        return 2 * number

    with pytest.warns(ConvergenceWarning) as caught:
        assert list(ordered_map(double, range(3), n_jobs)) == [0, 2, 4]
    assert [str(warning.message) for warning in caught] == ["item 0", "item 1", "item 2"]


def test_workers_inherit_scikit_learns_config():
    with sklearn.config_context(transform_output="pandas"):
        seen = set(ordered_map(lambda _: (os.getpid(), sklearn.get_config()["transform_output"]), range(4), 2))
    assert {output for _, output in seen} == {"pandas"}
    assert os.getpid() not in {process for process, _ in seen}


def test_a_small_job_stays_in_this_process():
    assert set(ordered_map(lambda _: os.getpid(), range(5))) == {os.getpid()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("taken", "most"), [(6, 6), (2, 5)])
def test_little_is_computed_past_an_early_stop(tmp_path, taken, most):
    def mark(number):
        (tmp_path / str(number)).touch()
        return number

    with closing(ordered_map(mark, range(30), 2, surely_wanted=4)) as results:
        assert list(islice(results, taken)) == list(range(taken))
    assert len(list(tmp_path.iterdir())) <= most


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_busy_workers_end_with_their_parent_and_leave_no_file(tmp_path, how):
    code = """
import os, pathlib, signal, time, numpy
from fairsift.common.parallel import ordered_map
signal.signal(signal.SIGINT, signal.default_int_handler)
data = numpy.ones(1_000_000)
def work(item):
    pathlib.Path(f"{os.getpid()}.pid").write_text(str(data.sum()))
    time.sleep(600)
try:
    list(ordered_map(work, range(4), 2))
except KeyboardInterrupt:
    pass
"""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    words = ["env", f"TMPDIR={scratch}", f"JOBLIB_TEMP_FOLDER={scratch}", sys.executable, "-c", code]
    with running(words, tmp_path, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        workers = [psutil.Process(int(path.stem)) for path in tmp_path.glob("*.pid")]
        assert not [path for path in scratch.rglob("*") if path.is_file()]
        os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
        assert "Traceback" not in process.communicate(timeout=60)[1]
        wait_for(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers), 20)
    assert not list(scratch.iterdir())


def test_long_work_shows_in_a_redirected_log(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0.05)
    with progress.showing_progress(), progress.working("Mitigating"):
        for _ in progress.tracked(range(1), "Fitting folds", 5):
            wait_for(lambda: time.sleep(0.1) or "Mitigating: Fitting folds 1/5 (" in capsys.readouterr().err, 20)
