"""pyproject.toml declares what the source imports, and constraints.txt pins what it declares."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT_TEXT = (ROOT / "pyproject.toml").read_text()
PYPROJECT = tomllib.loads(PYPROJECT_TEXT)
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
DEVELOPMENT_PACKAGES = ["tests", "benchmarks"]
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
RUNTIME_REQUIREMENTS = [
    *PYPROJECT["project"]["dependencies"],
    *(requirement for extra in EXTRAS if extra != "dev" for requirement in EXTRAS[extra]),
]


def parse_names(requirements):
    return {canonicalize_name(Requirement(requirement).name) for requirement in requirements}


@pytest.fixture(scope="module")
def distributions_by_module():
    return packages_distributions()


def find_imported_distributions(packages, distributions_by_module):
    modules = set()
    for path in (path for package in packages for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    modules -= {*sys.stdlib_module_names, *PACKAGES, *DEVELOPMENT_PACKAGES}
    # An extra that is not installed, such as coiled, is assumed to have its module's name.
    return parse_names(name for module in modules for name in distributions_by_module.get(module, [module]))


def test_runtime_dependencies_are_exactly_the_imported_and_the_explained(distributions_by_module):
    explained = parse_names(re.findall(r'"([^"]+)"[],] +# not imported: \S', PYPROJECT_TEXT))
    imported = find_imported_distributions(PACKAGES, distributions_by_module)
    assert imported == parse_names(RUNTIME_REQUIREMENTS) - explained


def test_imports_of_tests_and_benchmarks_are_declared(distributions_by_module):
    declared = parse_names([*PYPROJECT["project"]["dependencies"], *EXTRAS["dev"]])
    assert find_imported_distributions(DEVELOPMENT_PACKAGES, distributions_by_module) - declared == set()


def test_constraints_pin_every_dependency_and_name_no_index():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert [line for line in lines if not re.match(r"[\w.-]+==", line) or "://" in line] == []
    assert parse_names([*RUNTIME_REQUIREMENTS, *EXTRAS["dev"]]) - parse_names(lines) == set()
