import subprocess
import sys
import zipfile

from support import BARE, ROOT, UNTRACKED, command, result_in


def test_a_wheel_built_by_way_of_an_sdist_runs_outside_the_checkout(here):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(here.glob("dist/*.whl"))) as wheel:
        wheel.extractall("site")
    # Only the wheel's own configs hold this one, so the run must be using them.
    (here / "site/fairsift/conf/dataset/demo.yaml").rename(here / "site/fairsift/conf/dataset/packaged.yaml")
    assert command(here, "run", "dataset=packaged", *BARE, *UNTRACKED, PYTHONPATH=str(here / "site")).status == 0
    assert result_in()["audit"]["metrics"]
