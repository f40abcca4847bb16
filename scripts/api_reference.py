"""Write docs/api.md from the docstrings of the public names: python scripts/api_reference.py"""

import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "api.md"
# None is all of the module's `__all__`.
PUBLIC = {
    "fairsift": None,
    "fairsift.mitigation": None,
    "fairsift.saving": ["load_model"],
    "fairsift.dask_workers": ["on_dask"],
}
_HEADING = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)


def public_names() -> dict[str, object]:
    """The functions and classes that users call, by dotted name."""
    modules = {import_module(module): names for module, names in PUBLIC.items()}
    named = {f"{m.__name__}.{name}": getattr(m, name) for m, names in modules.items() for name in names or m.__all__}
    return {name: thing for name, thing in named.items() if inspect.isfunction(thing) or inspect.isclass(thing)}


def result_classes() -> dict[str, type]:
    """The classes of ours that those functions return."""
    returned = (thing.__annotations__.get("return") for thing in public_names().values() if inspect.isfunction(thing))
    return {
        kind.__name__: kind for kind in returned if inspect.isclass(kind) and kind.__module__.startswith("fairsift")
    }


def sections(thing: object) -> dict[str, str]:
    """A docstring's parts by heading. The opening text is under ""."""
    opening, *rest = _HEADING.split(inspect.cleandoc(thing.__doc__ or "") + "\n")
    return {"": opening.strip()} | {
        heading: textwrap.dedent(text).strip() for heading, text in zip(rest[::2], rest[1::2], strict=True)
    }


def entries(text: str) -> dict[str, str]:
    """The lines of Args or Attributes: each name, or several with commas, and what it means."""
    pairs = (entry.partition(": ") for entry in re.split(r"\n(?=\S)", text) if entry)
    return {names: " ".join(meaning.split()) for names, _, meaning in pairs}


def _signature(name: str, thing: object) -> str:
    parameters = inspect.signature(thing).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"])
    return textwrap.fill(f"{name}{bare}", 116, subsequent_indent="    ", break_on_hyphens=False)


def _entry(name: str, thing: object, *, is_called: bool) -> list[str]:
    blocks = [f"### {name}"]
    if is_called and not (inspect.isclass(thing) and issubclass(thing, BaseException)):
        blocks.append(f"```text\n{_signature(name, thing)}\n```")
    for heading, text in sections(thing).items():
        if heading == "Example":
            blocks.append(f"```pycon\n{text}\n```")
        elif heading in ("Args", "Attributes"):
            rows = [f"| `{names}` | {meaning.replace('|', '&#124;')} |" for names, meaning in entries(text).items()]
            title = "Parameter" if heading == "Args" else "Attribute"
            blocks.append("\n".join([f"| {title} | Meaning |", "|---|---|", *rows]))
        elif text:
            blocks.append(f"{heading}: {text}" if heading else text)
    return blocks


def _methods(kind: type) -> list[str]:
    rows = []
    for name, method in vars(kind).items():
        if inspect.isfunction(method) and not name.startswith("_") and method.__doc__:
            row = f"| `{_signature(name, method)}` | {sections(method)['']} |"
            rows.append(" ".join(row.split()))
    return ["\n".join(["| Method | What it does |", "|---|---|", *rows])] if rows else []


def page() -> str:
    from fairsift.mitigation.base import Mitigator
    from fairsift.results import Result

    blocks = ["# API reference", "`python scripts/api_reference.py` writes this page from the docstrings.", "## Calls"]
    for name, thing in public_names().items():
        blocks += _entry(name, thing, is_called=True)
    blocks += ["### Every mitigator", *_methods(Mitigator), "## Results", "### Every result", *_methods(Result)]
    for name, kind in result_classes().items():
        blocks += [*_entry(name, kind, is_called=False), *_methods(kind)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
