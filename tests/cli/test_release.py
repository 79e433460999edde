"""The installation and the packages, used from outside the checkout."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import BUILD, SOURCE

NOBODY = 65534
MAIN_JOB = ["--backend", "aie,cpu", "--catalog", "gemma", "--tokens", "16", "--filter", "scores"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def public():
    """A folder that any user can read, unlike pytest's own."""
    with tempfile.TemporaryDirectory(prefix="gemmbench release ") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def prefix(public):
    run("cmake", "--install", BUILD, "--prefix", public / "first")
    return Path(shutil.move(public / "first", public / "moved"))


def run_as_a_user(prefix, *arguments):
    """With a read-only installation, a read-only current folder and no home."""
    run("chmod", "-R", "a-w", prefix)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent", "OMP_WAIT_POLICY": "passive"}
    return run(prefix / "bin/gemmbench", *arguments, cwd=prefix, env=environment, **user)


def test_a_moved_installation_runs_the_main_job(prefix):
    assert " pass" in run_as_a_user(prefix, *MAIN_JOB, "--until", "check")


def test_everything_that_the_build_tree_runs_with_is_installed(prefix):
    for folder in ("lib/gemmbench", "share/gemmbench"):
        built = {path.relative_to(BUILD) for path in (BUILD / folder).rglob("*")}
        assert built and {path for path in built if not (prefix / path).exists()} == set()


def test_no_installed_program_looks_in_the_checkout(prefix):
    for binary in [prefix / "bin/gemmbench", *prefix.rglob("*.so")]:
        assert str(SOURCE) not in run("readelf", "--dynamic", binary), binary


def test_the_man_page_has_each_subcommands_options(prefix, require_tool):
    page = prefix / "share/man/man1/gemmbench.1"
    text = run(require_tool("man"), "--local-file", page, env={"PATH": os.environ["PATH"]})
    for words in ("--compile-timeout", "--rounds", "--port", "EXIT STATUS"):
        assert words in text


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("hi", "history"),
        ("history ch", "check"),
        ("--back", "--backend"),
        ("serve --po", "--port"),
        ("--backend cp", "cpu"),
        ("--catalog lay", "layouts"),
    ],
)
def test_completion(prefix, typed, offered):
    script = """
        source "$1/share/bash-completion/completions/gemmbench"
        COMP_WORDS=(gemmbench $2)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        PATH=$1/bin:$PATH _gemmbench gemmbench "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    assert run("bash", "-c", script, "bash", prefix, typed).split() == [offered]


@pytest.mark.full
@pytest.mark.parametrize("generator", ["DEB", "TGZ"])
def test_a_package_runs_the_main_job(public, generator):
    folder = public / generator
    run("cpack", "-G", generator, "-B", folder, cwd=BUILD)
    (package,) = folder.glob("gemmbench*")
    if generator == "DEB":
        assert "libc6" in run("dpkg-deb", "--field", package, "Depends")
        run("dpkg-deb", "--extract", package, folder / "root")
    else:
        shutil.unpack_archive(package, folder / "root")
    (prefix,) = (folder / "root").iterdir()
    assert "33 cases" in run_as_a_user(prefix, "--backend", "aie", "--catalog", "gemma")


@pytest.mark.parametrize("off", ["CPU", "AIE", "ROCM", "XE", "CUDA", "COMMAND"])
@pytest.mark.full
def test_the_build_has_every_other_backend_with_one_off(tmp_path, off):

    switch = f"-DGEMMBENCH_BACKEND_{off}=OFF"
    assert f"{off.lower()}: off" in run("cmake", "-S", SOURCE, "-B", tmp_path, "-GNinja", switch)
    commands = run("ninja", "-C", tmp_path, "-t", "commands", "all")
    assert f"-o lib/gemmbench/{off.lower()}.so" not in commands
    assert "-lgemmbench" not in commands  # what CMake makes of a target that is not there
