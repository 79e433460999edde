"""The AIE host path, end to end: the program, a current XRT and its real NPU plug-in, over a
stand-in for the kernel driver (tests/backends/aie/stand_in_driver)."""

import shutil
import subprocess
from pathlib import Path

import aie_toolchain
import pytest
from conftest import BUILD, SOURCE, Gemmbench, lacking

XRT = SOURCE / "build/xrt/usr"
PCI_ADDRESS = "0000:c5:00.1"


@pytest.fixture(scope="module")
def xrt_libraries():
    if not (BUILD / "tests/npu/driver.so").exists() or not shutil.which("patchelf"):
        lacking("needs a current XRT in build/xrt, and patchelf")
    return next(XRT.glob("lib/*/libxrt_coreutil.so")).parent


@pytest.fixture(scope="module")
def program(xrt_libraries, tmp_path_factory):
    """A copy of the program that runs on that XRT's C library, with the stand-in ahead of it."""
    copy = shutil.copy(Gemmbench.path, tmp_path_factory.mktemp("program"))
    for change in (
        ["--set-interpreter", next(xrt_libraries.glob("ld-linux*"))],
        ["--force-rpath", "--set-rpath", xrt_libraries],
        ["--add-needed", BUILD / "tests/npu/driver.so"],
    ):
        subprocess.run(["patchelf", *change, copy], check=True)
    return copy


def write_sysfs(root, pci_id):
    device = root / "sys/devices/pci0000:00" / PCI_ADDRESS
    listed = root / "sys/bus/pci/devices"
    driver = root / "sys/bus/pci/drivers/amdxdna"
    node = root / "sys/class/accel/accel0"
    for folder in (device / "accel/accel0", listed, driver, node, root / "dev/accel"):
        folder.mkdir(parents=True)
    (device / "driver").symlink_to(driver)
    (driver / PCI_ADDRESS).symlink_to(device)
    (listed / PCI_ADDRESS).symlink_to(device)
    (node / "device").symlink_to(device)
    (root / "dev/accel/accel0").touch()
    facts = {"vendor": "0x1022", "device": pci_id, "device_type": "0", "vbnv": "RyzenAI-npu4"}
    for name, value in facts.items():
        (device / name).write_text(value + "\n")


class Machine(Gemmbench):
    """An installation of the program on a machine with an NPU and a toolchain."""

    def __init__(self, folder, program, pci_id="0x17f0"):
        super().__init__(folder)
        prefix, self.root = folder / "prefix", folder / "root"
        self.host = prefix / "lib/gemmbench/aie/xrt.so"
        self.host.parent.mkdir(parents=True)
        self.use_host(BUILD / "tests/npu/xrt.so")
        (prefix / "lib/gemmbench/aie.so").symlink_to(BUILD / "lib/gemmbench/aie.so")
        (prefix / "share").symlink_to(BUILD / "share")
        (prefix / "bin").mkdir()
        self.path = shutil.copy(program, prefix / "bin")
        # Otherwise the plug-in syncs by flushing cache lines, which the driver cannot see.
        (prefix / "bin/xrt.ini").write_text("[Debug]\nforce_driver_sync=true\n")
        write_sysfs(self.root, pci_id)
        self.environment |= aie_toolchain.install(folder / "tools")
        self.environment |= {"STAND_IN_ROOT": str(self.root)}

    def use_host(self, file):
        self.host.unlink(missing_ok=True)
        self.host.symlink_to(file)

    def run(self, shape, types, *more, **env):
        return self(
            *("--backend", "aie", "--shape", shape, "--types", types),
            *("--threads", 1, "--cache", "warm", *more),
            env=env,
        )

    def check(self, shape, types, *more, **env):
        return self.run(shape, types, "--until", "check", *more, **env)

    def prebuilt(self, design, settings, top="", **xclbin):
        words = aie_toolchain.design_of(*design)
        (self.folder / "my.xclbin").write_bytes(aie_toolchain.xclbin_of(words, **xclbin))
        (self.folder / "my.insts").write_bytes(aie_toolchain.instructions_of(words))
        (self.folder / "my.toml").write_text(
            f'backend = "aie"\n{top}\n[compile]\nbinary = "my.xclbin"\n[settings]\n'
            f'instructions = "my.insts"\nshape = "{"x".join(map(str, design[:3]))}"\n{settings}'
        )
        return "--kernel", "my.toml"

    @property
    def log(self):
        return (self.root / "log").read_text()


@pytest.fixture
def machine(tmp_path, program):
    return Machine(tmp_path, program)


def test_a_plan_runs_on_the_npu_and_its_times_are_apart(machine):
    case = machine.run("1x200x70", "i32").case
    assert (case["status"], case["mode"], case["kernel"]) == ("pass", "hardware", "iree")
    assert case["driver_version"].startswith("XRT 2.")
    assert "M=1 does not tile" in case["illegal_reason"]
    assert min(case["compile_s"], case["load_s"], case["time_s"]) > 0
    assert {name for name, seconds in case["extra"].items() if seconds > 0} >= {
        "pack_s",
        "sync_s",
        "launch_s",
    }
    # Four passes, of one shape.
    assert case["launches"] == 4
    assert set(machine.log.splitlines()) == {"contexts 1"}


@pytest.mark.parametrize("pci_id, target", [("0x1502", "npu1"), ("0x17f0", "npu2")])
def test_every_kind_of_problem_is_right_and_frees_its_contexts(tmp_path, program, pci_id, target):
    cases = [
        "shape=150x40x33,types=f32",
        "shape=3x5x20x64,types=bf16,mxfp4",
        "shape=70x17x9,types=i16,layout=tn,alpha=3,beta=-1",
        "shape=9x300x40,types=c32,layout=nh",
    ]
    outcome = Machine(tmp_path, program, pci_id)(
        "--backend", "aie", "--until", "check", *(f"--case={case}" for case in cases)
    )
    assert [(case["status"], case["target"]) for case in outcome.cases] == [("pass", target)] * 4


def test_a_users_command_builds_each_launch_with_row_major_b(machine):
    (machine.folder / "mine.toml").write_text("""
        backend = "aie"
        general = true
        [compile]
        command = ["build-gemm", "{backend.m}", "{backend.n}", "{backend.k}", "{backend.input}",
                   "{backend.b_transposed}", "{backend.tile_m}"]
        outputs = ["*.xclbin", "insts.txt"]
        [settings]
        planned = true
        b_transposed = false
    """)
    for types in ("f16", "u8"):
        case = machine.check("2x33x150x70", types, "--kernel", "mine.toml").case
        assert (case["status"], case["mode"]) == ("pass", "hardware")
        assert "tiles on" in case["plan"]


def test_a_bundle_from_a_machine_with_a_toolchain_runs_on_one_without(machine):
    made = machine(
        *("bundle", "--backend", "aie", "--target", "npu1,npu2", "--shape", "1x200x70"),
        *("--output", "gemm.bundle"),
        env={"PEANO_INSTALL_DIR": "/somewhere/peano"},
    )
    assert made.status == 0, made.output
    case = machine.check("1x200x70", "f32", "--bundle", "gemm.bundle", PATH="/nonexistent").case
    assert (case["status"], case["mode"], case["binary_source"]) == ("pass", "hardware", "bundle")


def test_a_prebuilt_binary_runs_its_own_shape_as_it_stands(machine):
    kernel = machine.prebuilt((32, 48, 16, "i16", False), "", 'layouts = ["nn"]')
    case = machine.run("32x48x16", "i16", "--layout", "nn", *kernel).case
    assert (case["status"], case["binary_source"]) == ("pass", "prebuilt")
    assert case["time_s"] > 0
    other = machine.check("32x48x8", "i16", "--layout", "nn", *kernel).case
    assert (other["status"], other["message"]) == (
        "unsupported",
        "the binary computes 32x48x16 only",
    )


def test_a_plan_cuts_any_problem_for_a_prebuilt_binary(machine):
    settings = 'planned = true\ninput = "bf16"\nb_transposed = false'
    kernel = machine.prebuilt((32, 48, 16, "bf16", False), settings, "general = true")
    case = machine.check("25x100x40", "f32", *kernel).case
    # Ten rows, in three pieces, fill a launch; and B has three pieces.
    assert (case["status"], case["launches"]) == ("pass", 3 * 3 * 3 * 3)
    assert "needs a binary for i8" in machine.check("8x8x8", "i32", *kernel).case["message"]


def test_a_binary_of_the_other_layout_is_wrong_and_gets_no_time(machine):
    case = machine.run("32x32x32", "bf16", *machine.prebuilt((32, 32, 32, "bf16", False), "")).case
    assert case["status"] == "wrong"
    assert not case.get("time_s") and not case.get("extra")


def test_an_old_result_in_the_buffer_does_not_pass_for_a_new_one(machine):
    case = machine.run("32x32x32", "bf16", STAND_IN_FAULT="stops-writing").case
    assert (case["status"], case["stage"]) == ("wrong", "time")


@pytest.mark.parametrize(
    "fault, advice", [("memlock", "ulimit -l"), ("permission", "group that owns the device")]
)
def test_an_npu_that_will_not_open_is_an_error_with_advice(machine, fault, advice):
    outcome = machine.run("32x32x32", "bf16", STAND_IN_FAULT=fault)
    assert outcome.status == 2
    assert advice in outcome.stderr


@pytest.mark.parametrize(
    "fault, status, advice",
    [("no-context", "load-error", "no hardware context is free"), ("hang", "timeout", "not end")],
)
def test_a_failure_of_the_driver_costs_the_case_and_has_advice(machine, fault, status, advice):
    case = machine.run("32x32x32", "bf16", STAND_IN_FAULT=fault).case
    assert case["status"] == status
    assert advice in case["message"]


def test_an_xclbin_with_the_old_argument_list_is_refused(machine):
    old = ("instr", "ninstr", "bo0", "bo1", "bo2")
    kernel = machine.prebuilt((32, 32, 32, "bf16", True), "", arguments=old)
    case = machine.run("32x32x32", "bf16", *kernel).case
    assert case["status"] == "load-error"
    assert "takes (instr, ninstr, bo0, bo1, bo2), not (opcode" in case["message"]


def test_another_target_than_the_npus_is_refused(machine):
    assert "this NPU is npu2, not npu1" in machine.run("8x8x8", "i8", "--target", "npu1").stderr


def test_xrt_without_a_device_names_the_plug_in(machine):
    shutil.rmtree(machine.root / "sys/bus/pci/drivers/amdxdna")
    assert "install its NPU plug-in" in machine.run("8x8x8", "i8").stderr


@pytest.mark.parametrize("host, advice", [("absent", "built without XRT"), ("broken", "build it")])
def test_the_module_loads_without_xrt(machine, host, advice):
    (machine.folder / "broken").write_text("not a library")
    machine.use_host(machine.folder / host)
    assert advice in machine.run("8x8x8", "i8").stderr
    model = ("--device", "emulated", "--kernel", "whole_array")
    assert machine.run("8x8x8", "i8", *model).case["status"] == "pass"


def test_debian_12s_xrt_is_called_too_old(tmp_path, xrt_libraries):
    if not Path("/usr/include/xrt/xrt/xrt_kernel.h").exists():
        pytest.skip("the system's XRT is not Debian 12's")
    machine = Machine(tmp_path, Gemmbench.path)
    machine.use_host(BUILD / "lib/gemmbench/aie/xrt.so")
    outcome = machine.run("8x8x8", "i8", LD_PRELOAD=str(BUILD / "tests/npu/driver.so"))
    assert "XRT 2.13 is too old" in outcome.stderr


# Faults for the host's source: a piece of it, what takes its place, and the symptom in the result
# or the driver's log.
HOST_BUGS = {
    "operand flags": ("XRT_BO_FLAGS_HOST_ONLY", "XCL_BO_FLAGS_CACHEABLE", "not in host memory"),
    "instruction flags": ("XCL_BO_FLAGS_CACHEABLE", "XRT_BO_FLAGS_HOST_ONLY", "device's heap"),
    "opcode": ("run_.set_arg(opcode_argument, run_transaction)", "run_.set_arg(0, 2UL)", "opcode"),
    "word count": ("static_cast<uint32_t>(words.size())", "uint32_t(4 * words.size())", "count"),
    "argument order": ("static_cast<int>(role)", "int(role < 2 ? 1 - role : role)", "wrong"),
    "no wait": ("run_.wait(deadline_)", "ERT_CMD_STATE_COMPLETED", "wrong"),
    "no sync of A": (" a.sync(XCL_BO_SYNC_BO_TO_DEVICE)", "void()", "wrong"),
    "no sync of B": (" b.sync(XCL_BO_SYNC_BO_TO_DEVICE)", "void()", "wrong"),
    "no sync of C": (" c.sync(XCL_BO_SYNC_BO_FROM_DEVICE)", "void()", "wrong"),
    "no sync of instructions": ("instructions_.sync(XCL_BO_SYNC_BO_TO_DEVICE)", "void()", "zero"),
}


@pytest.fixture(scope="module")
def buggy_host(xrt_libraries, tmp_path_factory):
    """One build of the host with all of those, of which HOST_BUG picks one."""
    source = (SOURCE / "backends/aie/xrt/xrt_npu.cpp").read_text()
    for name, (right, _, _) in HOST_BUGS.items():
        assert source.count(right) == 1, name
        source = source.replace(right, f"@{name}@")
    for name, (right, wrong, _) in HOST_BUGS.items():
        chosen = f'std::getenv("HOST_BUG") == std::string("{name}")'
        source = source.replace(f"@{name}@", f"({chosen} ? {wrong} : {right})")
    host = tmp_path_factory.mktemp("host") / "xrt.so"
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{SOURCE}", f"-I{XRT}/include", "-o", host]
    libraries = [xrt_libraries / "libxrt_coreutil.so", "-lfmt", "-luuid"]
    command = ["c++", *flags, "-xc++", "-", "-xnone", *libraries]
    subprocess.run(command, input=source, text=True, check=True)
    return host


@pytest.mark.parametrize("bug", ["none", *HOST_BUGS])
def test_these_tests_would_catch_a_bug_in_the_host(machine, buggy_host, bug):
    machine.use_host(buggy_host)
    kernel = machine.prebuilt((32, 32, 32, "bf16", True), "")
    status = machine.check("32x32x32", "bf16", *kernel, HOST_BUG=bug).case["status"]
    assert (status == "pass") == (bug == "none")
    assert bug == "none" or HOST_BUGS[bug][2] in status + machine.log
