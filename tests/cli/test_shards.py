"""--shard, `report`, and the files that run a night on Slurm and on GitHub."""

import json
import random
import subprocess

import pytest

SIZES = random.Random(1).sample(range(1, 100), 11)
SELECTION = [word for size in SIZES for word in ("--shape", f"{size}x16x32")]
QUICK = ["--until", "check", "--threads", "1"]


def run_shards(gemmbench, count, *arguments):
    files = [f"{shard}.json" for shard in range(1, count + 1)]
    for shard, file in enumerate(files, 1):
        outcome = gemmbench.exactly(*arguments, "--shard", f"{shard}/{count}", "--output", file)
        assert outcome.status == 0, outcome.output
    return files


def cases_in(gemmbench, file):
    return json.loads((gemmbench.folder / file).read_text())["cases"]


@pytest.mark.parametrize("count", [3, 12])
def test_merged_shards_are_the_whole_run_in_its_order(gemmbench, count):
    files = run_shards(gemmbench, count, *SELECTION, *QUICK, "--seed", "1")
    assert gemmbench("report", *reversed(files), "--output", "all.json").status == 0
    whole = gemmbench(*SELECTION, *QUICK, "--seed", "1").cases
    merged = cases_in(gemmbench, "all.json")
    assert [(c["m"], c["status"], c["rerun"]) for c in merged] == [
        (c["m"], c["status"], c["rerun"]) for c in whole
    ]
    assert "shard_position" not in (gemmbench.folder / "all.json").read_text()


def test_shards_are_split_by_cost(gemmbench):
    small = [word for n in range(1, 9) for word in ("--shape", f"64x{64 * n}x64")]
    selection = ["--shape", "8192x8192x8192", *small, "--until", "compile"]
    files = run_shards(gemmbench, 2, *selection)
    assert [len(cases_in(gemmbench, file)) for file in files] == [1, 8]


def test_a_missing_shard_is_named_and_kept_out_of_the_history(gemmbench):
    first, _, third = run_shards(gemmbench, 3, *SELECTION, *QUICK)
    outcome = gemmbench("report", first, third, "--output", "a.csv", "--history", "h.db")
    assert outcome.status == 1 and "shard 2/3" in outcome.stderr
    assert "pass" in (gemmbench.folder / "a.csv").read_text()
    assert gemmbench("history", "list", "h.db").stdout == ""


def test_shards_of_different_selections_are_refused(gemmbench):
    for shard, rows in ((1, "8,8,8\n9,9,9\n"), (2, "8,8,8\n7,7,7\n")):
        (gemmbench.folder / "a.csv").write_text("m,n,k\n" + rows)
        gemmbench.exactly(
            "--catalog", "a.csv", *QUICK, "--shard", f"{shard}/2", "--output", f"{shard}.json"
        )
    outcome = gemmbench("report", "1.json", "2.json")
    assert outcome.status == 2 and "not shards of one run" in outcome.stderr


def test_a_merged_night_enters_the_history_once(gemmbench):
    files = run_shards(gemmbench, 2, *SELECTION, *QUICK)
    for order in (files, files[::-1], files + files):
        assert gemmbench("report", *order, "--history", "h.db").status == 0
    (line,) = gemmbench("history", "list", "h.db").stdout.splitlines()
    assert f"{len(SIZES)} cases" in line


def test_runs_of_two_backends_make_one_tracker(gemmbench, require_backend):
    require_backend("aie")
    for backend in ("cpu", "aie"):
        gemmbench.exactly(
            "--backend", backend, "--shape", "8x8x8", *QUICK, "--output", f"{backend}.json"
        )
    assert gemmbench("report", "cpu.json", "aie.json", "--output", "t.md").status == 0
    rows = (gemmbench.folder / "t.md").read_text().splitlines()
    assert any("cpu" in row and "aie" in row for row in rows if row.startswith("|"))
    assert "2 cases" in gemmbench("report", "cpu.json", "aie.json").stdout


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/0", "a/b", "1/999999"])
def test_a_bad_shard_is_refused(gemmbench, shard):
    outcome = gemmbench("--shape", "8x8x8", "--shard", shard)
    assert outcome.status == 2 and "--shard must be" in outcome.stderr


def test_the_github_workflow_passes_actionlint(source, require_tool):
    workflow = source / "dashboards/nightly/github.yml"
    subprocess.run([require_tool("actionlint"), workflow], check=True)
