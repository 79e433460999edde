"""The reports, on results that real GPUs gave."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

FIXTURES = Path(__file__).parents[1] / "reports/fixtures"


@pytest.mark.parametrize("name", ["h100_gemma7b", "h100_mx", "h200_mx_1", "h200_failures"])
def test_reports_keep_every_verdict_and_time(gemmbench, tmp_path, name):
    file = FIXTURES / f"{name}.json"
    cases = json.loads(file.read_text())["cases"]
    gemmbench("report", file, "--output=run.csv", "--output=run.xml", "--output=run.prom")

    rows = list(csv.DictReader((tmp_path / "run.csv").read_text().splitlines(keepends=True)))
    assert [row["status"] for row in rows] == [case["status"] for case in cases]
    times = [case["time_s"] for case in cases if case["status"] == "pass"]
    assert [float(row["time_s"]) for row in rows if row["time_s"]] == pytest.approx(times, 1e-4)
    junit = ElementTree.parse(tmp_path / "run.xml")
    assert len(junit.findall(".//failure") + junit.findall(".//error")) == len(cases) - len(times)
    assert (tmp_path / "run.prom").read_text().count("\ngemmbench_kernel_seconds{") == len(times)


def test_the_noise_between_two_real_runs_is_no_regression(gemmbench):
    runs = [FIXTURES / "h200_mx_1.json", FIXTURES / "h200_mx_2.json"]
    for order in (runs, runs[::-1]):
        outcome = gemmbench("compare", *order)
        assert outcome.status == 0, outcome.output
        assert "12 cases" in outcome.stdout
