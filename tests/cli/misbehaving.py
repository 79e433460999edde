"""Drives misbehaving_module.c, for the tests of survival, --resume and --expect."""

import contextlib
import re
import subprocess
import time
from pathlib import Path

from tests.cli.conftest import BUILD

_NAMES = re.search(
    r"enum fault \{(.*?)\}", Path(__file__).with_name("misbehaving_module.c").read_text(), re.S
)[1]
FAULTS = {}
for _name, _value in re.findall(r"(\w+)(?: = (\d+))?", _NAMES):
    FAULTS[_name.lower()] = int(_value or max(FAULTS.values()) + 1)

# Shrinking a wrong case would come upon the shapes at which the module hangs.
BACKEND = [
    "--backend",
    str(BUILD / "tests/misbehaving_module.so"),
    "--time-budget",
    "0.001",
    "--shrink=0",
]


def cases(*faults):
    """Arguments for a case each: a fault by its name, or a right case by its M."""
    return [*BACKEND, *(f"--case=name={f},shape={FAULTS.get(f, f)}x4x4" for f in faults)]


def recipe(folder, script):
    """Arguments for a kernel whose compiler is a shell script: M is $1, and the output $2."""
    (folder / "compiler.sh").write_text(f'cd "{folder}"\n{script}\n')
    (folder / "kernel.toml").write_text(
        'backend = "misbehaving"\ntypes = ["f32"]\n'
        '[compile]\ncommand = ["sh", "{recipe_dir}/compiler.sh", "{m}", "{binary}"]\n'
        '[[launch]]\nentry = "gemm"\ngrid = [1, 1, 1]\nblock = [1, 1, 1]\nargs = ["a", "b", "c"]\n'
    )
    return ["--kernel", "kernel.toml"]


def numbers(file):
    return [int(word) for word in file.read_text().split()] if file.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)


def survivors(folder):
    """The processes that the module or a compiler noted, and that still run."""

    def runs(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        return False

    noted = numbers(folder / "pids.txt")
    assert noted
    return [pid for pid in noted if runs(pid)]


@contextlib.contextmanager
def running(gemmbench, *arguments, env=None):
    """A run in the background, which is killed with SIGKILL when the block ends."""
    with subprocess.Popen(
        [gemmbench.path, *arguments],
        cwd=gemmbench.folder,
        env=gemmbench.environment | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
