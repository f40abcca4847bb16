import doctest
import inspect
import runpy
from types import SimpleNamespace

import pytest
from support import ROOT

script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "api_reference.py")))
CALLS = {
    name: thing
    for name, thing in script.public_names().items()
    if not (inspect.isclass(thing) and issubclass(thing, BaseException))
}
EXAMPLES = {name: script.sections(thing).get("Example") for name, thing in (CALLS | script.result_classes()).items()}


def test_the_page_is_current():
    assert script.PAGE.read_text(encoding="utf-8") == script.page(), "run: python scripts/api_reference.py"


@pytest.mark.parametrize("name", CALLS)
def test_it_has_parameters_returns_and_an_example(name):
    parts = script.sections(CALLS[name])
    described = script.entries(parts.get("Args") or parts.get("Attributes", ""))
    named = {word.strip(" *") for names in described for word in names.split(",")}
    missing = [parameter for parameter in inspect.signature(CALLS[name]).parameters if parameter not in named]
    missing += [heading for heading in ("", "Example") if not parts.get(heading)]
    missing += ["Returns"] if inspect.isfunction(CALLS[name]) and "Returns" not in parts else []
    assert not missing


@pytest.mark.parametrize("name", [name for name, example in EXAMPLES.items() if example])
def test_its_example_runs_alone(name, here, empty_store, monkeypatch):
    (here / "mlflow.db").write_bytes(empty_store.read_bytes())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{here}/mlflow.db")
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], {}, name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example).failed
