"""Real files give the rows that are expected of them."""

import csv
from collections import Counter

import pytest
from importing import read

KEYS = ("batch", "m", "n", "k", "a_type", "b_type", "c_type")


def totals(rows):
    counts = Counter()
    for row in rows:
        counts[tuple(row[key].replace("?", "D") for key in KEYS)] += int(row["count"])
    return counts


def expected(path):
    return totals(csv.DictReader(path.with_suffix(".expected.csv").read_text().splitlines()))


def projections(gemmbench, catalog, *options):
    rows, _ = read(gemmbench, catalog, "--tokens", 1, *options)
    products = ("attention_scores", "attention_values")
    return totals(row for row in rows if not row["name"].endswith(products))


def inputs(folder):
    files = [path for path in sorted(folder.iterdir()) if ".expected" not in path.name]
    assert files
    return files


@pytest.mark.parametrize("folder", ["logs", "mlir"])
def test_logs_and_mlir(gemmbench, shared, folder):
    for path in inputs(shared / "data" / folder):
        assert totals(read(gemmbench, path)[0]) == expected(path), path.name


def test_models(gemmbench, shared):
    for path in inputs(shared / "data/models"):
        assert projections(gemmbench, path) == expected(path), path.name


def test_built_in_gemmas_are_the_released_ones(gemmbench, shared):
    listed = {line.split()[0] for line in gemmbench("shapes").stdout.splitlines()}
    assert len({name for name in listed if name.startswith("gemma-")}) == 17
    for path in (shared / "data/models").glob("gemma-*.json"):
        name = path.stem.split("-it")[0]
        assert name in listed
        options = ("--types", "bf16", "--context", 8192, "--tokens", 1)
        assert totals(read(gemmbench, name, *options)[0]) == totals(
            read(gemmbench, path, *options)[0]
        ), name
