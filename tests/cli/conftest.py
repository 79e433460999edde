"""Fixtures for tests that run the built program.

CTest sets GEMMBENCH_BUILD_DIR and GEMMBENCH_SHARED_DIR. Run by hand, pytest takes the defaults.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GEMMBENCH_BUILD_DIR", SOURCE / "build/release"))
SHARED = Path(os.environ.get("GEMMBENCH_SHARED_DIR", SOURCE.parent / "shared"))


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    results: dict | None = None

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def cases(self):
        assert self.results is not None, f"no results were written:\n{self.output}"
        return self.results["cases"]

    @property
    def case(self):
        (only,) = self.cases
        return only


class Gemmbench:
    """Runs the program in the test's own folder, which also holds its caches."""

    path = BUILD / "bin/gemmbench"

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "OMP_WAIT_POLICY": "passive",
            "XDG_CACHE_HOME": str(folder / ".cache"),
        }

    def __call__(self, *arguments, env=None, timeout=120):
        """Runs cases and reads their results, or runs a subcommand just as it is given."""
        words = [str(argument) for argument in arguments]
        results = self.folder / ".results.json"
        results.unlink(missing_ok=True)
        if words and words[0].startswith("--"):
            words = ["--output", str(results), *words]
        outcome = self.exactly(*words, env=env, timeout=timeout)
        if results.exists():
            outcome.results = json.loads(results.read_text())
        return outcome

    def exactly(self, *arguments, env=None, timeout=120):
        """Runs the program with no argument added."""
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)


def lacking(what):
    """CI installs every tool, so there a missing one is a fault."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what}, which CI must provide: see tools/packages")
    pytest.skip(what)


@pytest.fixture
def gemmbench(tmp_path):
    return Gemmbench(tmp_path)


@pytest.fixture
def source():
    return SOURCE


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("no reference data: set GEMMBENCH_SHARED_DIR")
    return SHARED


@pytest.fixture
def require_tool():
    """Gives the path of a program, which may also be in the Python environment."""

    def find(name):
        found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
        return found or lacking(f"needs {name}")

    return find


@pytest.fixture
def require_backend():
    def check(name):
        if not (BUILD / f"lib/gemmbench/{name}.so").exists():
            lacking(f"needs the {name} backend")

    return check


@pytest.fixture
def require_module():
    def check(name):
        if subprocess.run([sys.executable, "-c", f"import {name}"], capture_output=True).returncode:
            lacking(f"needs the Python package {name}")

    return check


@pytest.fixture
def recipe(tmp_path):
    """A copy of the CPU example, for the test to change."""
    return shutil.copytree(SOURCE / "examples/cpu-recipe", tmp_path / "kernels") / "blocked.toml"
