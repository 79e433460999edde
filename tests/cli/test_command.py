"""The command backend, with kernels in plain Python and in the shell."""

import json
import sys

import pytest

KERNEL = """
import json, mmap, os, struct, sys, time
def memory(x):
    return memoryview(mmap.mmap(os.open(x["file"], os.O_RDWR), 0))
def place(x, *index):
    return x["offset"] + sum(i * stride for i, stride in zip(index, x["strides"]))
def get(x, *index):
    return struct.unpack_from("d", x["memory"], place(x, *index))[0]

channel = open(3, "r+b", buffering=0)
{start}
channel.write(b"ready\\n")
for r in map(json.loads, channel):
    a, b, c = (r[x] | dict(memory=memory(r[x])) for x in "abc")
    for z in range(r["batch"]):
        for i in range(r["m"]):
            for j in range(r["n"]):
                total = r["alpha"] * sum(get(a, z, i, p) * get(b, z, p, j) for p in range(r["k"]))
                total += r["beta"] * get(c, z, i, j) if r["beta"] else 0
                struct.pack_into("d", c["memory"], place(c, z, i, j), total)
    {before_answer}
    channel.write(b"{answer}\\n")
    {after_answer}
"""


@pytest.fixture
def run(gemmbench, tmp_path, require_backend):
    require_backend("command")

    def run_kernel(*options, case="m=3,n=4,k=5,types=f64", command=None, **parts):
        defaults = {"start": "", "before_answer": "", "answer": "2.5e-6", "after_answer": ""}
        (tmp_path / "kernel.py").write_text(KERNEL.format(**defaults | parts))
        words = json.dumps(command or [sys.executable, "-S", "{recipe_dir}/kernel.py"])
        (tmp_path / "r.toml").write_text(
            f'backend = "command"\ngeneral = true\n[run]\ncommand = {words}\n'
            'environment = ["ROWS={m}"]'
        )
        return gemmbench("--backend", "command", "--kernel", "r.toml", "--case", case, *options)

    return run_kernel


def test_the_time_is_the_commands_own_and_start_up_is_load_time(run, tmp_path):
    start = "time.sleep(0.2); open('starts', 'a').write(os.environ['ROWS'])"
    case = run(start=start).case
    assert (case["status"], case["time_s"]) == ("pass", 2.5e-6)
    assert case["load_s"] >= 0.2 and case["samples"] > 2
    assert (tmp_path / "starts").read_text() == "3"


def test_the_request_describes_any_layout(run):
    case = "batch=2,m=3,n=4,k=5,types=f64,layout=tn,lda=7,ldc=9,b_offset=3,alpha=2,beta=-1"
    assert run(case=case).case["status"] == "pass"


def test_the_request_describes_packed_codes_and_their_scales(run, tmp_path):
    script = 'echo ready >&3; read -r line <&3; echo "$line" > request; echo unsupported: MX >&3'
    case = run(case="m=3,n=4,k=64,types=bf16,mxfp4", command=["sh", "-c", script]).case
    assert (case["status"], case["message"]) == ("unsupported", "the command declines: MX")
    b = json.loads((tmp_path / "request").read_text())["b"]
    assert (b["element"], b["shape"], b["strides"][1:]) == ("e2m1", [1, 32, 4], [1, 32])
    scales = b["scales"]
    assert (b["bytes"], scales["element"], scales["bytes"], scales["per_row"]) == (
        128,
        "e8m0",
        8,
        2,
    )


def test_a_command_may_serve_one_request_and_exit(run):
    assert run(after_answer="break").case["time_s"] == 2.5e-6


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ({"before_answer": "c['memory'][c['offset'] + 6] ^= 8"}, "wrong", ""),
        ({"before_answer": "c['memory'][c['offset'] + c['bytes']] ^= 1"}, "wrong", ""),
        ({"before_answer": "1 / 0"}, "crash", "ZeroDivisionError"),
        ({"before_answer": "sys.exit()"}, "crash", "status 0 before it wrote a time"),
        ({"before_answer": "time.sleep(60)"}, "timeout", "--timeout"),
        ({"answer": "fast"}, "crash", "not a time"),
        ({"answer": "nan"}, "crash", "not a time"),
        ({"answer": "250"}, "crash", "must be in seconds"),
        ({"start": "import absent"}, "load-error", "No module named 'absent'"),
        ({"start": "channel.write(b'x' * 10**6)"}, "load-error", "must be 'ready'"),
        ({"command": ["no-such-program"]}, "load-error", "no-such-program"),
    ],
)
def test_a_fault_gets_its_verdict_and_no_speed(run, fault, status, message):
    outcome = run("--timeout", 3 if status == "timeout" else 60, **fault)
    assert (outcome.case["status"], outcome.status) == (status, 1)
    assert message in outcome.case["message"] and "time_s" not in outcome.case


def test_a_command_that_greets_on_the_wrong_descriptor_is_told_so(run):
    case = run("--timeout", 5, command=["sh", "-c", "echo ready; read -r line <&3"]).case
    assert case["status"] == "timeout"
    assert "descriptor 3" in case["message"] and "it last printed: ready" in case["message"]


def test_a_command_that_is_silent_for_long_is_waited_for(run):
    outcome = run("--timeout", 10, "--until", "check", "--verbose", start="time.sleep(4)")
    assert outcome.status == 0 and outcome.stderr.count("has not written 'ready'") == 1


def test_what_a_command_prints_does_not_disturb_it(run):
    outcome = run(
        "--verbose", "--until", "check", before_answer="print('chat' * 50000, flush=True)"
    )
    assert outcome.status == 0 and "chat" in outcome.stderr


def test_with_no_recipe_it_says_what_to_give(gemmbench, require_backend):
    require_backend("command")
    outcome = gemmbench("--backend", "command", "--shape", "2x2x2")
    assert outcome.status == 1 and "--kernel FILE.toml" in outcome.case["message"]


@pytest.mark.parametrize(
    ("option", "text"), [("--catalog", "m,n,k\n4,4,4\n"), ("--expect", "name,reason\nx,y\n")]
)
def test_an_output_never_replaces_an_input(gemmbench, option, text):
    (gemmbench.folder / "mine.csv").write_text(text)
    outcome = gemmbench("--shape=1x1x1", option, "mine.csv", "--output=./mine.csv")
    assert outcome.status == 2
    assert f"would replace the file of {option}" in outcome.stderr
    assert (gemmbench.folder / "mine.csv").read_text() == text


@pytest.mark.parametrize("scalar", ["--alpha=1e40", "--alpha=1e-50", "--beta=-1e39"])
def test_a_scalar_beyond_f32_blames_no_kernel(gemmbench, scalar):
    cases = ["--case=shape=4x4x4,types=bf16", "--case=shape=4x4x4,types=f64"]
    outcome = gemmbench(*cases, scalar, "--until=check")
    assert [case["status"] for case in outcome.cases] == ["unsupported", "pass"]


@pytest.mark.parametrize("option", ["--dump", "--keep"])
def test_a_folder_that_cannot_be_made_is_named(gemmbench, option):
    (gemmbench.folder / "taken").touch()
    outcome = gemmbench("--shape=1x1x1", option, "taken")
    assert (outcome.status, f"{option}: cannot write in 'taken'" in outcome.stderr) == (2, True)
