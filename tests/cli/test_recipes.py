"""Recipes, compiling, budgets, tuning files and the cache, on the CPU with a real compiler."""

import json
import platform
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

SMALL = ("--shape", "9x20x11", "--layout", "nn", "--time-budget", "0.001")
FIRST, SECOND, THIRD = "BM=4,BN=64", "BM=4,BN=256", "BM=16,BN=64"


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def compile_with(recipe, script):
    """Puts a shell script before the recipe's compiler, whose command it gets as "$@"."""
    wrapper = recipe.with_name("wrapper")
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo wrapper 1.2\n{script}\n')
    wrapper.chmod(0o755)
    edit(recipe, '"cc",', '"{recipe_dir}/wrapper", "cc",')


def start_kernel_with(recipe, code):
    file = recipe.with_suffix(".c")
    edit(file, "  float sums", f"{code}\n  float sums")
    edit(file, "#include <stdint.h>", "#include <stdint.h>\n#include <unistd.h>")


def test_a_recipe_is_compiled_checked_and_timed(gemmbench, recipe, tmp_path):
    problem = ("--shape", "2x33x70x19", "--layout", "nn", "--alpha", "2", "--beta", "-3")
    case = gemmbench("--kernel", recipe, *problem, "--keep", "kept").case
    assert (case["status"], case["kernel"]) == ("pass", f"blocked[{FIRST}]")
    assert case["binary_source"] == "compile" and re.search(r"\d\.\d", case["compiler_version"])
    for column in ["compile", "compile_cpu", "load", "reload", "first_launch", "time"]:
        assert case[f"{column}_s"] > 0
    assert case["compile_peak_bytes"] > 2**20
    (assembly,) = tmp_path.glob("kept/*/*.s")
    assert case["ir_lines"] == assembly.read_text().count("\n")
    assert case["ir_bytes"] == assembly.stat().st_size
    assert case["binary_bytes"] == assembly.with_name("kernel.bin").stat().st_size
    for source in (recipe, recipe.with_suffix(".c")):
        assert (assembly.parent / "source/kernels" / source.name).read_text() == source.read_text()
    assert assembly.with_name("compile.log").read_text().startswith("$ cc -O3")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="its assembly is for x86")
def test_instructions_are_counted_in_the_binary(gemmbench, recipe):
    def counts():
        case = gemmbench("--kernel", recipe, *SMALL, "--until", "compile").case
        return case["instructions"], case["matrix_instructions"]

    edit(recipe, '"-O3"', '"-O0"')
    start_kernel_with(recipe, 'asm("nop");')
    before, no_matrix = counts()
    edit(recipe.with_suffix(".c"), '"nop"', '"nop; nop; tdpbf16ps %tmm0, %tmm1, %tmm2"')
    assert (no_matrix, counts()) == (0, (before + 2, 1))
    edit(recipe.with_suffix(".c"), "nop; nop;", ".rept 300000; nop; .endr;")
    assert counts() == (before + 300_000, 1)


def test_a_compiler_may_report_figures_that_budgets_then_hold(gemmbench, recipe):
    compile_with(recipe, '"$@" && printf "spills = 3\\nlowering_s=0.5\\n" > figures.txt')
    case = gemmbench("--kernel", recipe, *SMALL).case
    assert (case["spills"], case["extra"]["lowering_s"]) == (3, 0.5)
    case = gemmbench("--kernel", recipe, *SMALL, "--budget", "spills=0").case
    assert case["status"] == "over-budget"


def test_a_budget_or_tuning_file_that_bears_on_nothing_is_named(gemmbench, recipe):
    gemmbench(*SMALL, "--kernel", "all", "--tuning", "t.json")
    assert gemmbench(*SMALL, "--tuning", "t.json", "--budget", "time_s=9").stderr == ""
    edit(recipe, '"*.s"', '"*.ll"')
    notes = gemmbench("--kernel", recipe, *SMALL, "--tuning", "t.json", "--budget", "ir_lines=1")
    assert "measured ir_lines" in notes.stderr and "t.json has no winner" in notes.stderr


def test_letter_case_does_not_matter_in_the_extension_or_the_backend(gemmbench, recipe):
    edit(recipe, '"cpu"', '"CPU"')
    renamed = recipe.rename(recipe.with_suffix(".TOML"))
    assert gemmbench("--kernel", renamed, *SMALL).case["status"] == "pass"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"cpu"', '"rocm"', "blocked.toml:2: this recipe needs --backend rocm"),
        ('"-O3"', '"{backend.compile}"', "blocked.toml:14: {backend.compile} is not filled in"),
        ("where =", "requires =", "blocked.toml:9: requires is inside [tune] here"),
        ("[tune]", '[run]\ncommand = ["x"]\nenvironment = ["A"]\n[tune]', ":8: environment lists"),
        ("[tune]", '[run]\ncommand = ["{work_dir}/x"]\n[tune]', ":7: {work_dir} is the compiler"),
        pytest.param("[tune]", "a." * 200_000 + "a = 1\n[tune]", "32 deep", id="deep"),
    ],
)
def test_a_mistake_is_named_with_its_line(gemmbench, recipe, old, new, message):
    edit(recipe, old, new)
    outcome = gemmbench("--kernel", recipe, *SMALL)
    assert outcome.status == 2 and message in outcome.stderr


def test_two_recipes_of_one_name_are_refused(gemmbench, recipe, tmp_path):
    shutil.copytree(recipe.parent, tmp_path / "older")
    outcome = gemmbench("--kernel", recipe, "--kernel", "older/blocked.toml", *SMALL)
    assert outcome.status == 2 and "both be the kernel 'blocked'" in outcome.stderr


def test_column_major_c_is_made_by_swapping_the_operands(gemmbench, recipe):
    case = gemmbench("--kernel", recipe, "--case", "m=9,n=20,k=11,layout=tt,c_layout=t").case
    assert case["status"] == "pass"


def test_workspaces_and_several_launches(gemmbench, recipe):
    with recipe.with_suffix(".c").open("a") as file:
        file.write(
            "void add(float* from, float* to, double f, int32_t i) { to[i] += f * from[i]; }"
        )
    add = '[[launch]]\nentry = "add"\ngrid = ["m * k"]\nargs = ["a", "sum", "f64:1"]\n'
    workspace = '[workspace]\nsum = { bytes = "4 * m * k", zeroed = true }\n'
    edit(recipe, '["a", "b"', '["sum", "b"')
    edit(recipe, "[[launch]]", f"{workspace}{add}[[launch]]")
    assert gemmbench("--kernel", recipe, *SMALL).case["status"] == "pass"


def test_all_names_the_fastest_right_one_and_a_tuning_file_keeps_it(gemmbench, recipe, tmp_path):
    start_kernel_with(recipe, "if (BN == 256) return;\nif (BM == 4) usleep(20000);")
    tuning = ("--kernel", recipe, *SMALL, "--tuning", "t.json")
    outcome = gemmbench(*tuning, "--kernel", "all")
    assert [case["status"] for case in outcome.cases] == ["pass", "wrong", "pass"]
    assert f"blocked[{THIRD}]" in outcome.stdout.split("Fastest right kernel")[1]
    assert str(recipe.parent) not in (tmp_path / "t.json").read_text()
    assert gemmbench(*tuning).case["kernel"] == f"blocked[{THIRD}]"
    again = gemmbench(*shlex.split(outcome.cases[1]["rerun"])[1:]).case
    assert (again["kernel"], again["status"]) == (f"blocked[{SECOND}]", "wrong")


def test_runs_that_share_a_tuning_file_and_the_cache_lose_nothing(gemmbench, recipe, tmp_path):
    shared = ["--kernel", f"{recipe}[BM=16]", "--kernel", "all", "--layout", "nn"]
    shared += ["--tuning", "t.json", "--reuse-binaries", "--time-budget", "0.001"]
    runs = [
        subprocess.Popen(
            [gemmbench.path, "--shape", f"{m}x4x4", *shared],
            cwd=tmp_path,
            env=gemmbench.environment,
            stdout=subprocess.DEVNULL,
        )
        for m in range(1, 5)
    ]
    assert [run.wait(60) for run in runs] == [0] * 4
    assert len(json.loads((tmp_path / "t.json").read_text())["winners"]) == 4


def test_a_tuning_file_sets_the_default_but_cannot_bring_in_a_recipe(gemmbench, recipe, tmp_path):
    gemmbench(*SMALL, "--kernel", "all", "--tuning", "t.json")
    tuning = json.loads((tmp_path / "t.json").read_text())

    def run_with_winner(kernel):
        tuning["winners"] = [tuning["winners"][0] | {"kernel": kernel}]
        (tmp_path / "t.json").write_text(json.dumps(tuning))
        return gemmbench(*SMALL, "--tuning", "t.json")

    assert run_with_winner("reference").case["kernel"] == "reference"
    assert run_with_winner("retired").case["kernel"] == "tuned"
    refused = run_with_winner(str(recipe))
    assert refused.status == 2 and "t.json: winner 1" in refused.stderr


@pytest.mark.parametrize(
    "text", ["{}", "[" * 100000, '{"format": "gemmbench-tuning", "format_version": 2}'], ids=len
)
def test_another_file_is_not_overwritten_by_tuning(gemmbench, tmp_path, text):
    (tmp_path / "t.json").write_text(text)
    outcome = gemmbench(*SMALL, "--kernel", "all", "--tuning", "t.json")
    assert outcome.status == 2 and "t.json" in outcome.stderr
    assert (tmp_path / "t.json").read_text() == text


def test_each_binary_is_compiled_once_and_before_any_kernel_runs(gemmbench, recipe, tmp_path):
    events = tmp_path / "events"
    compile_with(recipe, f'"$@" && echo compiled >> {events}')
    note = f'FILE* f = fopen("{events}", "a"); fputs("ran\\n", f); fclose(f);'
    start_kernel_with(recipe, note)
    edit(recipe.with_suffix(".c"), "<unistd.h>", "<stdio.h>")
    outcome = gemmbench("--kernel", recipe, "--kernel", "all", *SMALL, "--shape", "3x3x3")
    assert [case["status"] for case in outcome.cases] == ["pass"] * 6
    lines = events.read_text().split()
    assert lines[:3] == ["compiled"] * 3 and set(lines[3:]) == {"ran"}
    assert outcome.cases[0]["compile_s"] == outcome.cases[3]["compile_s"]


@pytest.mark.parametrize(
    ("script", "options", "status", "message"),
    [
        ("echo 'k.c:3: error: no'; echo 'error: more'; exit 1", (), "compile-error", "k.c:3: e"),
        ("kill -SEGV $$", (), "compile-error", "signal 11"),
        ("true", (), "compile-error", "did not write"),
        ('"$@" -lnowhere; rm k*.s; exit 1', (), "compile-error", "cannot find -lnowhere"),
        ("echo 'error: no'; sleep 60", ("--compile-timeout", "1"), "timeout", "): error: no"),
        ("sleep 60", ("--compile-timeout", "0.3"), "timeout", "--compile-timeout"),
        (
            "head -c 200M /dev/zero | { cat; sleep 60; } | tail",
            ("--compile-memory", "50M"),
            "out-of-memory",
            "--compile-memory",
        ),
    ],
)
def test_a_bad_compiler_costs_one_case(gemmbench, recipe, script, options, status, message):
    compile_with(recipe, f"echo starting; seq 7 > partial.s; {script}")
    outcome = gemmbench("--kernel", recipe, "--kernel", "tuned", *SMALL, *options)
    failed, other = outcome.cases
    assert (failed["status"], other["status"], outcome.status) == (status, "pass", 1)
    assert message in failed["message"] and failed["ir_lines"] == 7
    assert "starting" in Path(re.search(r"log: (.*)\)", failed["message"])[1]).read_text()


def test_a_silent_compiler_leaves_its_command_in_the_log(gemmbench, recipe):
    compile_with(recipe, "sleep 60")
    case = gemmbench("--kernel", recipe, *SMALL, "--compile-timeout", "0.1").case
    assert "-DBM=4" in Path(re.search(r"log: (.*)\)", case["message"])[1]).read_text()


def test_a_compiler_that_is_stopped_takes_its_children_along(gemmbench, recipe, tmp_path):
    compile_with(recipe, f"(sleep 0.6; touch {tmp_path}/survived) & wait")
    gemmbench("--kernel", recipe, *SMALL, "--compile-timeout", "0.1")
    time.sleep(0.8)
    assert not (tmp_path / "survived").exists()


@pytest.mark.parametrize(
    ("budget", "stage"),
    [("ir_lines=5", "compile"), ("binary_bytes=1K", "compile"), ("load_s=0.001us", "load")]
    + [("gflops=1e9", "time")],
)
def test_a_broken_budget_stops_the_case_at_once(gemmbench, recipe, budget, stage):
    outcome = gemmbench("--kernel", recipe, *SMALL, "--budget", budget, "--budget", "ir_bytes=1G")
    case = outcome.case
    assert (case["status"], case["stage"], outcome.status) == ("over-budget", stage, 1)
    assert case["message"].startswith(budget.split("=")[0])
    assert ("load_s" in case) == (stage != "compile")
    assert gemmbench(*shlex.split(case["rerun"])[1:]).case["status"] == "over-budget"


def test_a_budget_that_is_met_exactly_passes(gemmbench, recipe):
    compile_with(recipe, '"$@" && rm *.s && seq 7 > all.s')
    assert gemmbench("--kernel", recipe, *SMALL, "--budget", "ir_lines=7").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--budget", "ir_line=5"), "ir_lines"),
        (("--budget", "kernel=5"), "numeric column"),
        (("--budget", "ir_lines"), "COLUMN=LIMIT"),
        (("--budget", "ir_lines=many"), "many"),
        (("--binaries", "blocked=nowhere"), "not none, compile or a file"),
        (("--binaries", "blockd=none"), "blocked"),
        (("--binaries", "blocked=kernels/blocked.c"), "one configuration"),
        (("--tuning", "absent.json"), "absent.json"),
        (("--bundle", "cpu"), "nor a bundle installed"),
        (("--kernel", "absent.toml"), "absent.toml"),
        (("--kernel", "kernels/blocked.toml[BM=5]"), "has no configuration with BM=5"),
        (("--catalog", "kernels/blocked.toml"), "blocked.toml"),
    ],
)
def test_bad_usage_is_named(gemmbench, recipe, arguments, message):
    outcome = gemmbench("--kernel", recipe, *SMALL, *arguments)
    assert outcome.status == 2 and message in outcome.stderr


def test_a_prebuilt_binary_needs_no_compiler_and_wins(gemmbench, recipe):
    built = recipe.with_name("built.so")
    subprocess.run(["cc", "-shared", "-fPIC", recipe.with_suffix(".c"), "-o", built], check=True)
    compile_with(recipe, "false")
    sources = ("--binaries", f"blocked[{FIRST}]={built}", "--binaries", "blocked=none")
    cases = gemmbench("--kernel", recipe, "--kernel", "all", *SMALL, *sources).cases
    assert [case["status"] for case in cases] == ["pass", "unsupported", "unsupported"]
    edit(recipe, "[compile]", '[compile]\nbinary = "built.so"')
    for case in [cases[0], gemmbench("--kernel", recipe, *SMALL).case]:
        assert (case["status"], case["binary_source"]) == ("pass", "prebuilt")
        assert "compile_s" not in case and case["binary_bytes"] == built.stat().st_size
    edit(recipe, '"gemm"', '"gemn"')
    case = gemmbench("--kernel", recipe, *SMALL).case
    assert case["status"] == "load-error" and "gemn" in case["message"]


def test_a_reused_binary_has_no_compile_time_and_is_never_stale(gemmbench, recipe, tmp_path):
    def run(*more):
        return gemmbench("--kernel", recipe, *SMALL, *more).case

    header = recipe.with_name("skip.h")
    header.write_text("")
    start_kernel_with(recipe, '#include "skip.h"')
    cold, reused = run("--reuse-binaries"), run("--reuse-binaries")
    assert (cold["binary_source"], reused["binary_source"]) == ("compile", "cache")
    assert reused["status"] == "pass" and not {"compile_s", "compile_peak_bytes"} & set(reused)
    for column in ["binary_hash", "ir_lines", "compiler_version"]:
        assert reused[column] == cold[column]
    assert run()["binary_source"] == "compile"

    (entry,) = tmp_path.glob(".cache/gemmbench/binaries/*")
    entry.write_bytes(entry.read_bytes()[:-9])
    assert run("--reuse-binaries")["binary_source"] == "compile"
    header.write_text("return;")
    assert run("--reuse-binaries")["status"] == "wrong"
