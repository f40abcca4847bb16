import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import free_port

from fairsift import InputError
from fairsift.datasets import sources
from fairsift.datasets.builtin import load_builtin
from fairsift.datasets.studies import load_study
from fairsift.files import FileSpec

CONTENT = b"a,b\n" * 500


@pytest.mark.parametrize(
    ("name", "rows", "favored", "groups", "reference"),
    [
        ("adult", 48_842, 11_687, 5, "White"),
        ("bank", 45_211, 5_289, 3, "25 to under 60"),
        ("compas", 6_172, 3_363, 6, "Caucasian"),
        ("german", 1_000, 700, 2, "male"),
        ("students", 3_630, 2_209, 2, "0"),
    ],
)
def test_published_counts(study, name, rows, favored, groups, reference):
    data = study(name)
    assert (len(data.y), data.y.sum(), len(data.attributes[0].groups), data.references[0]) == (
        rows,
        favored,
        groups,
        reference,
    )
    assert data.preparation.rows_read - sum(data.preparation.dropped_rows.values()) == rows
    assert data.attributes[0].name in data.feature_names
    assert not {data.target, "name", "dob", "fnlwgt", "is_recid"} & set(data.table)


def test_a_built_in_set_can_be_regrouped():
    spec = FileSpec(sensitive=["SEX", "age"], bins=[40], drop="purpose", keep_sensitive=False)
    data = load_builtin("demo", spec, ["sensitive", "bins", "drop", "keep_sensitive"])
    assert [a.groups for a in data.attributes] == [("female", "male"), ("under 40", "40 and over")]
    assert not {"age", "purpose"} & set(data.feature_names)
    with pytest.raises(InputError, match="for your own file"):
        load_builtin("demo", FileSpec(target="x"), ["target"])


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A loopback server in the publisher's place."""
    monkeypatch.setenv("FAIRSIFT_DATA_DIR", str(tmp_path))

    class Handler(BaseHTTPRequestHandler):
        body, withheld, requests = zipped("inner.zip", zipped("t.csv", CONTENT)), 0, 0

        def do_GET(self):
            Handler.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(self.body)))
            self.end_headers()
            self.wfile.write(self.body[: len(self.body) - self.withheld])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        hashes = {"t.csv": hashlib.sha256(CONTENT).hexdigest()}
        source = sources.Source(f"http://127.0.0.1:{server.server_port}/t.zip", hashes, "inner.zip")
        monkeypatch.setitem(sources.SOURCES, "bank", source)
        yield Handler
        server.shutdown()


def test_a_download_is_unpacked_and_kept(publisher):
    assert [sources.study_files("bank")[0].read_bytes() for _ in range(2)] == [CONTENT] * 2
    assert publisher.requests == 1


@pytest.mark.parametrize("fault", [{"withheld": 100}, {"body": zipped("inner.zip", zipped("t.csv", b"changed"))}])
def test_a_cut_off_or_altered_download_leaves_nothing(publisher, tmp_path, monkeypatch, fault):
    with monkeypatch.context() as patch:
        for name, value in fault.items():
            patch.setattr(publisher, name, value)
        with pytest.raises(InputError, match="could not be downloaded"):
            sources.study_files("bank")
    assert not list(tmp_path.rglob("*.*"))
    assert sources.study_files("bank")[0].read_bytes() == CONTENT


def test_offline_the_error_says_which_file_goes_where(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRSIFT_DATA_DIR", str(tmp_path))
    monkeypatch.setitem(
        sources.SOURCES, "german", sources.Source(f"http://127.0.0.1:{free_port()}/g.zip", {"german.data": ""})
    )
    with pytest.raises(InputError, match=f"Get german.data from .* put that in {tmp_path}/german"):
        load_study("german")
