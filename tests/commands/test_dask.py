import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import UNTRACKED, applicants, command, free_port, result_in

import fairsift
from fairsift.common.parallel import cluster, ordered_map
from fairsift.dask_workers import on_dask

TABLE = applicants(1500, ("a", "b", "c"))


@pytest.fixture(scope="module")
def scheduler():
    with on_dask(n_jobs=2) as client:
        token = cluster.set(None)  # only what asks for this scheduler's address should use it
        yield client.scheduler.address
        cluster.reset(token)


def without_timings(result):
    mitigation = [{**row, "seconds": None} for row in result["mitigation"]]
    return {**{key: result[key] for key in ("audit", "selection", "mitigation_comparison")}, "mitigation": mitigation}


def test_a_run_on_a_local_cluster_equals_a_local_run(cli, here):
    words = ("run", "model=logit", "explain=none", "audit.scan=false", *UNTRACKED)
    ended = command(here, *words, "engine=dask")
    assert ended.status == 0, ended.err
    assert all(line.endswith(" s)") for line in ended.err.splitlines())  # only progress, on a slow machine
    on_cluster = without_timings(result_in())
    assert cli(*words, "engine.n_jobs=1", "output_dir=local").status == 0
    assert on_cluster == without_timings(result_in("local"))


def test_tuning_and_a_partitioned_audit_equal_the_local_ones(cli, scheduler):
    assert scheduler.startswith("tcp://127.0.0.1:")
    TABLE.to_parquet("parts", partition_cols=["group"])
    auditing = (
        "audit",
        "dataset.path=parts",
        "dataset.sensitive=group",
        "dataset.score=score",
        "dataset.threshold=0.5",
        "dataset.max_rows=100",
    )
    tuning = ("tune", "tune.models=[logit,knn]", "method.max_models=6", "tune.fresh_models=3", "tune.min_metrics=[10]")
    for words, key in ((auditing, "audit"), (tuning, "trials")):
        found = []
        for name, engine in (("a", ("engine=dask", f"engine.address={scheduler}")), ("b", ("engine.n_jobs=1",))):
            storage = [f"tune.storage=sqlite:///{name}.db"] if words is tuning else []
            assert cli(*words, *engine, *storage, *UNTRACKED, f"output_dir={name}").status == 0
            found.append(result_in(name)[key])
        assert found[0] == found[1]


def test_the_searchs_candidates_are_trained_on_the_cluster(scheduler, tmp_path):
    class Noted(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            with (tmp_path / "processes").open("a") as file:
                file.write(f"{os.getpid()}\n")
            return super().fit(X, y, sample_weight)

    def search(model):
        arguments = {"sensitive_features": TABLE["group"], "method": None, "explain": None, "scan": False, "n_jobs": 1}
        return fairsift.run(model, TABLE[["merit", "club"]], TABLE["hired"] == "yes", **arguments).mitigation

    with on_dask(scheduler):
        on_cluster = search(Noted())
    elsewhere = [line for line in (tmp_path / "processes").read_text().split() if int(line) != os.getpid()]
    assert len(elsewhere) >= 3 * (len(on_cluster.search) - 1) >= 12  # three folds each, but for the ceiling
    assert on_cluster.to_dict() == search(LogisticRegression()).to_dict()


def test_data_reaches_each_worker_once(scheduler, tmp_path):
    log = tmp_path / "arrivals"

    def arrive(values):
        with log.open("a") as file:
            file.write(f"{os.getpid()}\n")
        return Data(values)

    class Data:
        def __init__(self, values):
            self.values = values

        def __reduce__(self):
            return arrive, (self.values,)

        def at(self, index):
            return self.values[index]

    with on_dask(scheduler):
        assert list(ordered_map(Data(np.arange(40)).at, range(40))) == list(range(40))
    arrivals = log.read_text().split()
    assert len(arrivals) == len(set(arrivals)) <= 2


def test_a_worker_killed_midway_changes_nothing(scheduler, tmp_path):
    class Fatal(LogisticRegression):
        def fit(self, X, y):
            with (tmp_path / "fits").open("a") as file:
                file.write(".")
            if (tmp_path / "fits").stat().st_size >= 5 and not Path(tmp_path, "died").exists():
                Path(tmp_path, "died").touch()
                os._exit(1)
            return super().fit(X, y)

    def select(model):
        return fairsift.select(
            model, TABLE[["merit", "club"]], TABLE["hired"] == "yes", sensitive_features=TABLE["group"], n_jobs=1
        )

    with on_dask(scheduler):
        survived = select(Fatal())
    assert (tmp_path / "died").exists()
    assert survived.to_dict() == select(LogisticRegression()).to_dict()


def test_an_absent_scheduler_is_named(cli):
    ended = cli("run", "engine=dask", f"engine.address=tcp://127.0.0.1:{free_port()}", *UNTRACKED)
    assert ended.status == 2
    assert "No Dask scheduler answers" in ended.err
