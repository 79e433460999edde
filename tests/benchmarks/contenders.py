"""Runs gemmbench's tuned kernel and each peer on one case."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]

TUNED = "tuned"
ONEDNN = "oneDNN"
ONEDNN_PREPACKED = "oneDNN, prepacked"
OPENBLAS = "OpenBLAS"
EIGEN = "Eigen"
GGML = "ggml"
GGML_REPACKED = "ggml, repacked"


@dataclass(frozen=True)
class Figure:
    """One contender's speed on one case, or why it has none."""

    status: str
    gflops: float | None = None
    time_s: float | None = None
    roofline_percent: float | None = None
    uses_amx: bool = False

    def __str__(self) -> str:
        return self.status if self.gflops is None else f"{self.gflops:.1f}"


def onednn_environment(library: Path | None) -> dict[str, str]:
    if library is None:
        return {}
    environment = {"GEMMBENCH_ONEDNN": str(library)}
    # A library from conda needs the newer C++ runtime that is installed beside it.
    if (runtime := library.with_name("libstdc++.so.6")).exists():
        environment["LD_PRELOAD"] = str(runtime)
    return environment


class Contenders:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.program = [options.build / "bin/gemmbench", "--threads", str(options.threads)]
        # The cpu backend binds its threads when it has every processor, so the peers get the same.
        uses_all = options.threads == len(os.sched_getaffinity(0))
        self.binding = {"OMP_PROC_BIND": "close"} if uses_all else {}
        self.versions: set[str] = set()
        self.known: dict[tuple[str, str], Figure] = {}
        self.built: set[str] = set()

    def compare(self, entries: list[tuple[str, str]]) -> list[Figure]:
        """The best round of each (contender, case). They take turns, so that noise hits all."""
        new = [entry for entry in entries if entry not in self.known]
        for _ in range(self.options.rounds):
            for entry in new:
                best = self.known.get(entry)
                if best is None or best.gflops is not None:
                    figure = self.measure(*entry)
                    # A failure in any round stands: a kernel that is sometimes wrong has no speed.
                    if best is None or figure.gflops is None or figure.gflops > (best.gflops or 0):
                        self.known[entry] = figure
        return [self.known[entry] for entry in entries]

    def measure(self, name: str, case: str) -> Figure:
        if name in (GGML, GGML_REPACKED):
            result = self.run_ggml(case, "plain" if name == GGML else "repacked")
        elif name == EIGEN:
            result = self.run_eigen(case)
        elif name in (ONEDNN, ONEDNN_PREPACKED):
            packing = ["--prepack"] if name == ONEDNN_PREPACKED else []
            environment = onednn_environment(self.options.onednn)
            # Its i8 x i8 rounds sums above 2^24 and so gets no speed. u8 x i8 is its native form.
            native = case.replace("types=i8", "types=u8,i8")
            result = self.run_case(native, ["--kernel", "onednn", *packing], environment)
        elif name == OPENBLAS:
            result = self.run_case(case, ["--library", self.options.openblas])
        else:
            result = self.run_case(case, ["--kernel", "tuned"])
        if version := result.get("kernel_version"):
            self.versions.add(version)
        measured = {key: result.get(key) for key in ["gflops", "time_s", "roofline_percent"]}
        figure = Figure(result["status"], uses_amx="amx" in result.get("plan", ""), **measured)
        print(f"{case}  {name}: {figure}  {result.get('message', '')}".strip(), file=sys.stderr)
        return figure

    def run_case(
        self, case: str, arguments: list[str], environment: dict[str, str] | None = None
    ) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder, "results.json")
            done = subprocess.run(
                [*self.program, "--case", f"{case},b_constant=1", *arguments, "--output", results],
                env=os.environ | (environment or {}),
                capture_output=True,
                text=True,
            )
            if not results.exists():
                sys.exit(f"gemmbench {' '.join(arguments)} failed: {done.stderr}")
            return json.loads(results.read_text())["cases"][0]

    def run_ggml(self, case: str, weights: str) -> dict[str, Any]:
        if self.options.ggml is None:
            return {"status": "absent"}
        driver = self.build_peer("peer_ggml")
        command = [driver, self.options.ggml, case, str(self.options.threads), weights]
        done = subprocess.run(
            command, env=os.environ | self.binding, capture_output=True, text=True
        )
        if done.returncode != 0:
            return {"status": "failed", "message": done.stderr}
        return json.loads(done.stdout)

    def run_eigen(self, case: str) -> dict[str, Any]:
        if not (self.options.eigen / "Eigen/Core").exists():
            return {"status": "absent"}
        return self.run_case(
            case, ["--backend", f"{self.build_peer('peer_eigen')}.so"], self.binding
        )

    def build_peer(self, target: str) -> Path:
        build = self.options.build
        if target not in self.built:
            settings = ["-DGEMMBENCH_TESTS=ON", f"-DGEMMBENCH_EIGEN_DIR={self.options.eigen}"]
            for arguments in (
                ["-S", SOURCE, "-B", build, "--log-level=WARNING", *settings],
                ["--build", build, "--target", target],
            ):
                subprocess.run(["cmake", *arguments], stdout=sys.stderr, check=True)
            self.built.add(target)
        return build / "peers" / target
