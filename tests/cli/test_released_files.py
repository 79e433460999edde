"""Files that a release wrote must open whole in every later one. Never write them again."""

import json
import shutil
from pathlib import Path

import pytest

RELEASES = sorted(path for path in Path(__file__).with_name("released").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def stored(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    return json.loads((tmp_path / "results.json").read_text())


def assert_holds(read, stored):
    """A later release may add fields, but may neither drop nor change one."""
    assert read["context"].items() >= stored["context"].items()
    for part in ("cases", "benchmarks"):
        for now, then in zip(read[part], stored[part], strict=True):
            assert now.items() >= then.items()


def test_results_keep_every_field_and_fit_every_writer(gemmbench, tmp_path, stored):
    outputs = [f"--output=out.{kind}" for kind in ("json", "csv", "md", "xml", "prom", "html")]
    assert gemmbench("report", "results.json", *outputs).status == 0
    assert_holds(json.loads((tmp_path / "out.json").read_text()), stored)


def test_a_history_keeps_its_runs_alerts_and_acceptances(gemmbench, stored):
    assert len(gemmbench("history", "list", "history.db").stdout.splitlines()) == 2
    first = gemmbench("history", "show", "history.db", stored["context"]["run_id"])
    assert_holds(json.loads(first.stdout), stored)
    check = gemmbench("history", "check", "history.db")
    assert check.status == 1 and "1 regression" in check.stdout
    assert "no longer passes: wrong" in check.stdout and "IR lines" not in check.stdout
    assert gemmbench("dashboard", "history.db").status == 0


def test_a_new_night_continues_the_stored_series(gemmbench, tmp_path, stored):
    stored["context"] |= {"run_id": "later", "date": "2027-02-01T02:00:00Z"}
    (tmp_path / "later.json").write_text(json.dumps(stored))
    assert gemmbench("history", "add", "history.db", "later.json").status == 0
    check = gemmbench("history", "check", "history.db")
    assert check.status == 0 and f"{len(stored['cases'])} series in 3 runs" in check.stdout
    assert "wrong -\\> pass" in check.stdout


def test_a_bundle_still_serves_its_recipe(gemmbench, tmp_path):
    options = ["--backend", "command", "--device", "none", "--target", "any"]
    options += ["--kernel", "copied.toml"]
    case = gemmbench(*options, "--shape", "8x8x8", "--bundle", "kernels.bundle").case
    (recorded,) = json.loads((tmp_path / "kernels.bundle").read_text().splitlines()[1])["binaries"]
    assert (case["status"], case["binary_source"]) == ("compiled", "bundle")
    for field in ("compiler_version", "binary_hash", "binary_bytes"):
        assert case[field] == recorded[field]
