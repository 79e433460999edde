"""Servers that tests start on loopback."""

import contextlib
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

Value = TypeVar("Value")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def get(url: str) -> str:
    with DIRECT.open(url, timeout=30) as answer:
        return str(answer.read().decode())


def eventually(attempt: Callable[[], Value], deadline_s: float = 60) -> Value:
    """The first true value that `attempt` gives."""
    end = time.monotonic() + deadline_s
    while time.monotonic() < end:
        with contextlib.suppress(OSError):
            if value := attempt():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"nothing within {deadline_s} s")


@contextlib.contextmanager
def running(
    *command: str | Path, folder: Path, env: dict[str, str] | None = None
) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextlib.contextmanager
def serving(program: Path, *files: str, folder: Path) -> Iterator[str]:
    """Runs `gemmbench serve`, and gives its URL, which ends in a slash."""
    with running(program, "serve", *files, "--port", "0", folder=folder) as child:
        assert child.stdout is not None
        yield child.stdout.readline().split()[1]
