"""examples/plugin builds against an installation alone, and is a backend like any other."""

import shutil
import subprocess
import sys

import pytest

from tests.cli.conftest import BUILD, SOURCE


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    shutil.copytree(SOURCE / "examples/plugin", folder / "source")

    def cmake(*arguments):
        subprocess.run(["cmake", *arguments], cwd=folder, check=True)

    cmake("--install", BUILD, "--component", "development", "--prefix", folder / "installed")
    (folder / "installed").rename(folder / "moved")
    flags = "-DCMAKE_C_FLAGS=-O2 -Wall -Wextra -Wpedantic -Werror"
    cmake("-S", "source", "-B", "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={folder}/moved", flags)
    cmake("--build", "build")
    return folder / "build/naive.so"


def test_the_example_is_checked_and_timed(gemmbench, plugin):
    outcome = gemmbench("--backend", plugin, "--shape=33x17x9", "--case=shape=8x8x8,types=f16")
    right, refused = outcome.cases
    assert (right["backend"], right["kernel"], right["status"]) == ("naive", "loops", "pass")
    assert right["time_s"] > 0
    assert (refused["status"], refused["message"]) == ("unsupported", "this kernel takes only f32")


def test_the_example_conforms(plugin):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "tests/conformance", "-m", "not full"]
    subprocess.run([*command, f"--backend={plugin}"], cwd=SOURCE, check=True)
