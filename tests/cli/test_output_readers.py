"""Real runs' files, read by programs that are not the ones that wrote them."""

import csv
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from conftest import lacking

QUICK = ["--threads", 1, "--time-budget", 0.001]


def test_google_benchmark_compares_two_runs(gemmbench, tmp_path):
    script = Path("/usr/share/benchmark/compare.py")
    if not script.exists():
        lacking("no compare.py")
    old, new = (
        gemmbench("--shape", "8x8x8", *QUICK, "--output", name).case["time_s"]
        for name in ("old.json", "new.json")
    )
    command = ["/usr/bin/python3", script, "--no-color", "benchmarks", "old.json", "new.json"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    change = re.search(r"cpu/default/8x8x8/f32,f32,f32/nt\S* +(\S+)", printed)[1]
    assert abs(float(change) - (new / old - 1)) < 1e-3


def test_a_name_stays_text_in_csv_and_xml_and_survives_a_second_run(gemmbench, tmp_path):
    name = '=1+1,"<b>"&\x1b\nmore'
    with open(tmp_path / "in.csv", "w", newline="") as file:
        csv.writer(file).writerows([["name", "shape"], [name, "4x4x4"]])
    gemmbench("--catalog", "in.csv", *QUICK, "--output", "out.csv", "--output", "out.xml")
    with open(tmp_path / "out.csv", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["'" + name]
    test = ElementTree.parse(tmp_path / "out.xml").find(".//testcase")
    assert '=1+1,"<b>"&\\x1b more' in test.get("name")
    assert gemmbench("--catalog", "out.csv", *QUICK).case["name"] == name


def test_a_case_keeps_its_series_when_it_is_not_timed(gemmbench, tmp_path):
    def series(*options):
        gemmbench("--shape", "8x8x8", *QUICK, "--output", "run.prom", *options)
        return re.search(r'series="(\w+)"', (tmp_path / "run.prom").read_text())[1]

    assert series("--cache", "warm") == series("--cache", "warm", "--until", "check") != series()
