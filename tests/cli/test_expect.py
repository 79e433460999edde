"""--expect keeps a job green until something changes."""

import csv
import xml.etree.ElementTree as ElementTree

import pytest

from tests.cli.misbehaving import BACKEND, cases

# The module is wrong at M = 106.
WRONG = [*BACKEND, "--case=name=up,model=mlp,shape=Dx4x8,layout=tn", "--tokens=106"]


def expect(tmp_path, text):
    (tmp_path / "known").write_bytes(text.encode())
    return ["--expect", "known"]


def entry(patterns):
    return f'[[expect]]\nreason = "why"\n{patterns}\n'


@pytest.mark.parametrize(
    ("patterns", "listed"),
    [
        ('name = "U?"', True),
        ('name = "u"', False),
        ('name = ["down", "up"]', True),
        ('name = "down|up"', True),
        ('name = "[u]p"', False),
        ('name = "up"\nbackend = "cpu"', False),
        ('model = "ml*"\nbackend = "misbehaving"\ndevice = "host"\nmode = "hardware"', True),
        ('shape = "106x4x8"', True),
        ('shape = "Dx*x8"', True),
        ('shape = "*x*x4x*"', True),
        ('shape = "*xDx*"', False),
        ('shape = "2x*x*x*"', False),
        ('types = "float32"', True),
        ('types = "f32,*,f16"', False),
        ('layout = "t?"', True),
        ('layout = "nt"', False),
        ('kernel = "loops"', True),
        ('kernel = "loops[BM=64]"', False),
        ('status = "wrong"\nstage = "check"', True),
        ('name = "up"\nstatus = ["crash", "timeout"]', False),
        ('name = "up"\nmessage = "no such words"', False),
    ],
)
def test_only_a_failure_that_matches_every_pattern_is_expected(
    gemmbench, tmp_path, patterns, listed
):
    outcome = gemmbench(*WRONG, *expect(tmp_path, entry(patterns)))
    assert outcome.case["status"] == "wrong"
    assert (outcome.status, outcome.case.get("expected")) == ((0, "why") if listed else (1, None))


def test_every_output_tells_expected_mended_and_new_failures_apart(gemmbench, tmp_path):
    known = "name,message,reason\ncrash,segmentation,bad <index>\n1,,was slow\n"
    outputs = [f"--output=run.{kind}" for kind in ["csv", "md", "xml", "prom"]]
    outcome = gemmbench(*cases("crash", 1, "wrong", 2), *expect(tmp_path, known), *outputs)
    assert outcome.status == 1
    reasons = ["bad <index>", "was slow", "", ""]
    assert [case.get("expected", "") for case in outcome.cases] == reasons
    with open(tmp_path / "run.csv") as file:
        assert [row["expected"] for row in csv.DictReader(file)] == reasons

    counts = "4 cases: 1 pass, 1 pass (no longer fails), 1 wrong, 1 crash (expected)"
    assert counts in outcome.stdout
    assert "no longer failing:\n  was slow: misbehaving/default/1/" in outcome.stdout
    markdown = (tmp_path / "run.md").read_text()
    assert counts in markdown
    assert "Known: bad \\<index\\>" in markdown
    assert "**No longer fails**: was slow" in markdown

    tests = ElementTree.parse(tmp_path / "run.xml").findall(".//testcase")
    marks = [[child.tag for child in test if child.tag != "system-out"] for test in tests]
    assert marks == [["skipped"], ["system-err"], ["failure"], []]
    lines = (tmp_path / "run.prom").read_text().splitlines()
    statuses = [line for line in lines if line.startswith("gemmbench_case_status")]
    assert ['expected="true"' in line for line in statuses] == [True, True, False, False]


@pytest.mark.parametrize(
    ("patterns", "until", "reported"),
    [
        ("", "time", True),
        ("flaky = true", "time", False),
        ("", "load", False),
        ('status = "load-error"', "load", True),
        ('status = "load-error"', "compile", False),
        ('stage = "time"', "check", False),
    ],
)
def test_a_pass_is_reported_only_if_it_shows_a_change(
    gemmbench, tmp_path, patterns, until, reported
):
    known = expect(tmp_path, entry(f"name = 1\n{patterns}"))
    outcome = gemmbench(*cases(1), *known, "--until", until)
    assert outcome.status == 0
    assert ("no longer fails" in outcome.stdout) == ("expected" in outcome.case) == reported


def test_an_entry_that_matches_no_case_is_named(gemmbench, tmp_path):
    outcome = gemmbench(*cases("wrong"), *expect(tmp_path, "name,reason\nwrong,a\nwrnog,b\n"))
    assert outcome.status == 0
    assert outcome.stderr == "gemmbench: --expect: no case of this run matches known:3\n"


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffKnown failures;;\r\n\r\nName; Types ;Reason\r\n;;\r\nUP;FP32,f32;"why"\r\n',
        "# ours\nreason\tstatus\t#team\tTicket\nwhy\tWrong\tours\t12\n# down\n",
        'name,types,reason,\n"up","f32,f32",why,\nname,types,reason,',
        '\ufeff# ours\r\n[[expect]]\r\nName = "up"\r\nReason = "why"\r\n',
    ],
)
def test_files_are_read_as_people_save_them(gemmbench, tmp_path, text):
    assert gemmbench(*WRONG, *expect(tmp_path, text)).case["expected"] == "why"


@pytest.mark.parametrize("text", ["", "# nothing fails\n", "name,reason\n"])
def test_a_file_may_list_nothing(gemmbench, tmp_path, text):
    assert gemmbench(*WRONG, *expect(tmp_path, text)).status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (entry('kernal = "x"'), "known:3: unknown key 'kernal'; did you mean 'kernel'?"),
        (entry('status = "worng"'), "known:3: unknown status 'worng'"),
        (entry('status = "pass"'), "known:3: status 'pass' is not a failure"),
        (entry('shape = "4x4"'), "known:3: shape must be"),
        (entry('types = "bf17"'), "known:3: unknown type 'bf17'"),
        (entry('layout = "xy"'), "known:3: layout must be"),
        (entry('name = ""'), "known:3: name has an empty pattern"),
        (entry("name = []"), "known:3: an empty list"),
        (entry('name = "up'), "known:3: "),
        (entry(""), "known:1: this entry has no pattern"),
        ('\n[[expect]]\nname = "up"\n', "known:2: this entry has no reason"),
        ('[[expected]]\nname = "up"\n', "known:1: unknown key 'expected'"),
        pytest.param("a" + ".a" * 100000 + " = 1", "known:", id="deep"),
        ("nmae,reason\nup,why\n", "known:1: unknown column 'nmae'"),
        ("name,reason\n\nup,\n", "known:3: this entry has no reason"),
        ("types,reason\nf32,f32,why\n", "known:2: cell 3 has no title"),
        ('name,reason\nup,"why\n', "known:2: a quote is never closed"),
        ("\nup is broken\n", "known:2: expected TOML"),
    ],
)
def test_a_mistake_is_refused_before_any_case_runs(gemmbench, tmp_path, text, message):
    outcome = gemmbench(*WRONG, *expect(tmp_path, text))
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr
