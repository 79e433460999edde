"""./dev and its installer, in a copy of the repository where apt-get and cmake only keep a log."""

import os
import shutil
import subprocess

import pytest


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(source, tmp_path):
    root = tmp_path / "a checkout"
    lists = {"build": "have\nneed  # why\n", "test": "tester", "backend-x": "x", "backend-y": "y"}
    lists["test-full"] = "large"
    for group, text in lists.items():
        (root / "tools/packages" / group).mkdir(parents=True)
        (root / "tools/packages" / group / "list.txt").write_text(text)
    for name in ["dev", "tools/install-packages"]:
        shutil.copy(source / name, root / name)
    for tool in ["apt-get", "cmake", "ctest"]:
        script(tmp_path / "bin" / tool, f'echo "{tool} $*"')
    script(tmp_path / "bin/sudo", 'exec "$@"')
    script(tmp_path / "bin/dpkg-query", "echo installed have; echo config-files need")
    script(root / "build/release/bin/gemmbench", 'pwd; printf "%s\\n" "$@"; exit 7')
    return root


def dev(checkout, *arguments):
    return subprocess.run(
        [checkout / "dev", *arguments],
        cwd=checkout.parent,
        env=os.environ | {"PATH": f"{checkout.parent}/bin:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )


def test_run_leaves_the_folder_the_output_and_the_status_to_the_program(checkout):
    done = dev(checkout, "run", "--output", "a b.json")
    assert done.stdout.splitlines() == [str(checkout.parent), "--output", "a b.json"]
    assert done.returncode == 7
    assert "--target product" in done.stderr


@pytest.mark.parametrize("backend", [["--backend", "cpu,x"], ["--backend=x"]])
def test_run_announces_and_installs_only_what_its_backends_lack(checkout, backend):
    lines = dev(checkout, "run", *backend).stderr.splitlines()
    assert lines[0] == "Installing Debian packages: need x"
    assert lines[2].endswith("--no-install-recommends need x")


def test_test_installs_for_every_backend_and_picks_the_tier(checkout):
    output = dev(checkout, "test", "--full").stdout
    assert "Installing Debian packages: large need tester x y\n" in output
    assert "Installing Debian packages: need tester x y\n" in dev(checkout, "test").stdout
    assert "ctest --preset full" in output


def test_a_hook_runs_again_only_after_a_change_or_a_failure(checkout):
    hook = checkout / "tools/packages/build/hook.sh"
    for body, runs in [("echo hooked", [1, 0]), ("echo hooked; false", [1, 1])]:
        script(hook, body)
        assert [dev(checkout, "run").stderr.count("hooked") for _ in runs] == runs


def test_a_failed_build_runs_nothing(checkout):
    script(checkout.parent / "bin/cmake", '[ "$1" != --build ]')
    done = dev(checkout, "run")
    assert (done.returncode, done.stdout) == (1, "")


def test_bad_usage_is_status_2(checkout):
    assert dev(checkout, "test", "--ful").returncode == 2
