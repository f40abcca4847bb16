"""Imports follow the order of docs/architecture.md, and importing changes nothing."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

from support import ROOT

SOURCE = ROOT / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}
# The first only names the public functions. The second is where 0.1.0's saved models look for their loader.
ENTRY_POINTS = {"fairsift", "fairsift.tracking.models"}


def imports_of(module):
    """Those inside functions and for type checking too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.module in MODULES:
            names = {f"{node.module}.{alias.name}" for alias in node.names}
            yield from (name if name in MODULES else node.module for name in names)


GRAPH = {module: set(imports_of(module)) - ENTRY_POINTS for module in MODULES.keys() - ENTRY_POINTS}


def test_no_files_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(GRAPH)


def test_a_package_imports_only_those_listed_before_it():
    packages = (ROOT / "docs" / "architecture.md").read_text().split("## Packages")[1].split("\n## ")[0]
    order = re.findall(r"^\| `(\w+)", packages, re.MULTILINE)
    edges = {(module.split(".")[1], used.split(".")[1]) for module, uses in GRAPH.items() for used in uses}
    assert {user for user, _ in edges} <= {*order, "__main__"}
    assert [(user, used) for user, used in edges if user in order and order.index(used) > order.index(user)] == []


def test_importing_sets_no_environment_variable():
    libraries = "import numpy, pandas, sklearn, scipy, mlflow"
    modules = sorted(MODULES.keys() - {"fairsift.__main__"})
    code = (
        f"import os; {libraries}; before = dict(os.environ); import {', '.join(modules)}; assert os.environ == before"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
