"""Gives each test every backend that is built, or those of --backend, on its default device."""

import fnmatch
import functools
import os
import sys
import tomllib
from pathlib import Path

import pytest

from tests.cli.conftest import BUILD, SOURCE, Gemmbench

SPECIAL = tomllib.loads(Path(__file__).with_name("backends.toml").read_text())
assert all(entry["reason"] for entries in SPECIAL.values() for entry in entries)


def entries_for(kind, backend):
    return [entry for entry in SPECIAL.get(kind, []) if entry["backend"] == backend]


def pytest_addoption(parser):
    parser.addoption("--backend", action="append", help="a backend's name, or a module's path")


def pytest_generate_tests(metafunc):
    built = sorted(module.stem for module in BUILD.glob("lib/gemmbench/*.so"))
    chosen = metafunc.config.getoption("backend", None) or built
    paths = [str(Path(name).resolve()) if name.endswith(".so") else name for name in chosen]
    metafunc.parametrize("backend", paths, ids=[Path(name).stem for name in chosen])


@pytest.fixture
def gemmbench(tmp_path, backend, request):
    for entry in entries_for("exclude", backend):
        if fnmatch.fnmatch(request.node.originalname, entry["test"]):
            pytest.skip(entry["reason"])
    program = Gemmbench(tmp_path)
    # A recipe's `python3` is that of the tests' environment.
    program.environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return program


@pytest.fixture
def run(gemmbench, backend):
    """Runs cases on the backend. Timing is brief, since no test looks at the figures."""
    added = [
        word.format(source=SOURCE, build=BUILD)
        for entry in entries_for("arguments", backend)
        for word in entry["add"]
    ]
    return functools.partial(
        gemmbench, "--backend", backend, *added, "--time-budget", "0.001", timeout=3600
    )
