"""`fairsift compare` over 1,200 runs: copies of one real run's record, spread over 60 contexts and 20 seeds."""

import tempfile
from contextlib import chdir
from itertools import product

from common import FAIRSIFT, STUDY_MODELS, STUDY_SETS, cost, seconds, show

from fairsift.tracking import writing
from fairsift.tracking.record import Record
from fairsift.tracking.store import open_client, tracking_uri


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        cost([*FAIRSIFT, "run", "dataset=compas", "model=logit", "tracking.experiment=source"], folder)
        client = open_client(tracking_uri())
        (source,) = client.search_runs(["1"])
        for values in product(STUDY_SETS, STUDY_MODELS, ("base", "proposed", "robust"), map(str, range(20))):
            tags = source.data.tags | dict(zip(("dataset", "model", "method", "seed"), values, strict=True))
            copy = Record("copy", tags=tags, params=source.data.params, metrics=source.data.metrics)
            writing.log_record(copy, experiment="fairsift")
        import mlflow

        peer = seconds(lambda: mlflow.search_runs(experiment_names=["fairsift"]))
        comparing = cost([*FAIRSIFT, "compare"], folder)
    header = ["Seconds", "Peak MB", "`mlflow.search_runs` alone", "Ratio"]
    show(
        "`fairsift compare` over 1,200 runs",
        header,
        [[comparing.seconds, comparing.megabytes, peer, comparing.seconds / peer]],
    )


if __name__ == "__main__":
    main()
