"""Data flows down the folders, and the light commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import classwright

SOURCE = Path(classwright.__file__).parent
LAYERS = [
    {"errors", "arrays", "files", "extras", "wording"},
    {"table"},
    {"coding"},
    {"model"},
    {"training"},
    {"design"},
    {"diagnosis"},
    {"workflow"},
    {"estimator", "server"},
    {"cli"},
    {"__init__", "__main__"},
]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("classwright."))


def test_a_folder_imports_only_from_those_before_it():
    upward = {
        f"{path.relative_to(SOURCE)} imports {part}"
        for path in SOURCE.rglob("*.py")
        for part in imported_parts(path)
        if part != "__version__" and RANKS[part] > RANKS[path.relative_to(SOURCE).with_suffix("").parts[0]]
    }
    assert not upward


def modules_after(code):
    script = f"{code}\nimport sys\nprint(*{{name.split('.')[0] for name in sys.modules}}, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, check=True, text=True
        ).stderr.split()
    )


def test_help_imports_no_numerical_library():
    code = "from classwright.cli.main import *\nfor name in COMMANDS: build_parser(name).format_help()"
    modules = modules_after(code)
    assert "classwright" in modules
    assert not modules & {"numpy", "polars", "jax", "sklearn", "rich"}


def test_using_a_model_imports_no_training_library(trained, loans, tmp_path):
    model, table = str(tmp_path / "loans.model"), str(tmp_path / "loans.csv")
    trained.model.save(model)
    loans.write_csv(table)
    command = ["predict", model, table, "--reasons", "2"]
    code = f"from classwright.cli.main import main\nassert main({command}) == 0"
    assert not modules_after(code) & {"jax", "optax", "sklearn", "scipy", "jinja2"}
    code = f"import classwright\nclasswright.load({model!r}).evaluate({table!r})"
    assert not modules_after(code) & {"jax", "optax"}


def test_the_public_names_resolve():
    assert all(callable(getattr(classwright, name)) for name in classwright.__all__)
    with pytest.raises(AttributeError, match="no attribute 'fit'"):
        classwright.fit  # noqa: B018
