import shutil
import subprocess
import sys

import pytest
from support import BARE, ROOT, UNTRACKED, command, result_in, unavailable


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_in_an_empty_folder(here, source):
    if source == "wheel":  # by way of an sdist
        subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", "dist", ROOT], check=True)
        wanted = next(here.glob("dist/*.whl"))
    elif shutil.which("git") and (ROOT / ".git").exists():
        wanted = f"git+{ROOT.as_uri()}"
    else:
        unavailable("this is no git checkout")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", "site", wanted], check=True)
    package, empty = here / "site/fairsift", here / "empty"
    # Only the installed configs hold this one, so the run must be using them.
    (package / "conf/dataset/demo.yaml").rename(package / "conf/dataset/packaged.yaml")
    empty.mkdir()
    ended = command(empty, "run", "dataset=packaged", *BARE, *UNTRACKED, PYTHONPATH=str(package.parent))
    assert ended.status == 0, ended.err
    assert result_in(empty / "out")["audit"]["metrics"]
    if source == "wheel":
        pages = {path.relative_to(ROOT / "src/fairsift") for path in (ROOT / "src/fairsift").rglob("*.html")}
        assert pages == {path.relative_to(package) for path in package.rglob("*.html")}
