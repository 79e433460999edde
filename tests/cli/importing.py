"""What the tests of importers share."""

import csv
from pathlib import Path

SAMPLES = Path(__file__).resolve().parents[1] / "shapes/samples"


def read(gemmbench, catalog, *options):
    """The rows that `shapes` prints, and its notes."""
    outcome = gemmbench("shapes", "--catalog", catalog, *options)
    assert outcome.status == 0, outcome.output
    return list(csv.DictReader(outcome.stdout.splitlines())), outcome.stderr


def cells(rows, keys):
    """For each row, the values of `keys` with spaces between, and - for one that it lacks."""
    return [" ".join(row.get(key) or "-" for key in keys.split()) for row in rows]


def write(gemmbench, text, name="input"):
    (gemmbench.folder / name).write_text(text)
    return name


def refusal(gemmbench, text):
    outcome = gemmbench("shapes", "--catalog", write(gemmbench, text))
    assert outcome.status == 2, outcome.output
    return outcome.stderr
