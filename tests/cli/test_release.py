"""The installation and the packages, used from outside the checkout."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import BUILD, SOURCE

NOBODY = 65534
LIBRARIES = "lib/gemmbench/libraries"
MAIN_JOB = ["--backend", "aie,cpu", "--catalog", "gemma", "--tokens", "16", "--filter", "scores"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def public():
    """A folder that any user can read, unlike pytest's own."""
    with tempfile.TemporaryDirectory(prefix="gemmbench release ") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def prefix(public):
    run("cmake", "--install", BUILD, "--prefix", public / "first")
    return Path(shutil.move(public / "first", public / "moved"))


def run_as_a_user(prefix, *arguments, inside=()):
    """With a read-only installation, a read-only current folder and no home."""
    run("chmod", "-R", "a-w", prefix)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent", "OMP_WAIT_POLICY": "passive"}
    return run(*inside, prefix / "bin/gemmbench", *arguments, cwd=prefix, env=environment, **user)


def test_a_moved_installation_runs_the_main_job(prefix):
    assert " pass" in run_as_a_user(prefix, *MAIN_JOB, "--until", "check")


def test_everything_that_the_build_tree_runs_with_is_installed(prefix):
    for folder in ("lib/gemmbench", "share/gemmbench"):
        built = {path.relative_to(BUILD) for path in (BUILD / folder).rglob("*")}
        assert built and {path for path in built if not (prefix / path).exists()} == set()


def test_an_installation_has_no_libraries_and_does_not_look_in_the_checkout(prefix):
    assert not (prefix / LIBRARIES).exists()
    for binary in [prefix / "bin/gemmbench", *prefix.rglob("*.so")]:
        assert str(SOURCE) not in run("readelf", "--dynamic", binary), binary


def test_the_man_page_has_each_subcommands_options(prefix, require_tool):
    page = prefix / "share/man/man1/gemmbench.1"
    text = run(require_tool("man"), "--local-file", page, env={"PATH": os.environ["PATH"]})
    for words in ("--compile-timeout", "--rounds", "--port", "EXIT STATUS"):
        assert words in text


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("hi", "history"),
        ("history ch", "check"),
        ("--back", "--backend"),
        ("serve --po", "--port"),
        ("--backend cp", "cpu"),
        ("--catalog lay", "layouts"),
    ],
)
def test_completion(prefix, typed, offered):
    script = """
        source "$1/share/bash-completion/completions/gemmbench"
        COMP_WORDS=(gemmbench $2)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        PATH=$1/bin:$PATH _gemmbench gemmbench "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    assert run("bash", "-c", script, "bash", prefix, typed).split() == [offered]


def make_package(folder, generator):
    run("cpack", "-G", generator, "-B", folder, cwd=BUILD)
    (package,) = folder.glob("gemmbench*")
    return package


@pytest.fixture(scope="module")
def archive(public):
    shutil.unpack_archive(make_package(public / "TGZ", "TGZ"), public / "unpacked")
    (prefix,) = (public / "unpacked").iterdir()
    return prefix


@pytest.fixture(scope="module")
def bare_machine(public):
    """Runs a command with no libraries on the system but the C and C++ runtimes."""
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("needs user namespaces")
    system = Path("/usr/lib", run("g++", "-print-multiarch").strip())
    runtimes = public / "runtimes"
    runtimes.mkdir()
    for file in map(Path, run("dpkg", "--listfiles", "libc6", "libstdc++6", "libgcc-s1").split()):
        if file.parent.name == system.name and file.is_file():
            shutil.copy(file, runtimes)
    script = f'mount --bind "$0" {system} && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, runtimes]


@pytest.mark.full
def test_the_deb_runs_the_main_job_on_the_libraries_that_it_depends_on(public):
    package = make_package(public / "DEB", "DEB")
    assert "libfmt" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, public / "root")
    assert not (public / "root/usr" / LIBRARIES).exists()
    assert "33 cases" in run_as_a_user(public / "root/usr", "--backend=aie", "--catalog=gemma")


@pytest.mark.full
def test_the_archive_runs_the_main_job_where_an_installation_cannot(archive, prefix, bare_machine):
    assert " pass" in run_as_a_user(archive, *MAIN_JOB, "--until=check", inside=bare_machine)
    with pytest.raises(AssertionError, match="cannot open shared object"):
        run_as_a_user(prefix, "--version", inside=bare_machine)


@pytest.mark.full
def test_the_archive_has_what_each_module_links_but_xrt(archive, bare_machine):
    modules = [path for path in (archive / "lib/gemmbench").rglob("*") if path.is_file()]
    modules = [path for path in modules if archive / LIBRARIES not in path.parents]
    assert archive / "lib/gemmbench/cpu.so" in modules
    loader = run("patchelf", "--print-interpreter", archive / "bin/gemmbench").strip()
    for module in modules:
        if module.name != "xrt.so":
            run(*bare_machine, loader, "--list", module)


@pytest.mark.full
def test_the_machines_own_libraries_come_before_the_archives(archive):
    assert (archive / LIBRARIES / "libgomp.so.1").exists()
    for binary in ("bin/gemmbench", "lib/gemmbench/push/http_client.so"):
        assert "libraries/" not in run("ldd", archive / binary)
    # It opens vendors' libraries by name, and ld.so.conf must choose among them.
    assert (
        run("patchelf", "--print-rpath", archive / "lib/gemmbench/cpu.so") == "$ORIGIN/libraries\n"
    )
    # Unlike RUNPATH, it would also apply to what vendors' libraries link.
    assert "(RPATH)" not in run("readelf", "--dynamic", archive / "bin/gemmbench")


@pytest.mark.full
def test_each_library_in_the_archive_has_its_copyright_file(archive):
    names = {path.name for path in (archive / LIBRARIES).glob("lib*")}
    libraries = {name for name in names if not name.endswith(".copyright")}
    assert libraries and not libraries & {"libc.so.6", "libstdc++.so.6"}
    for name in libraries:
        assert "copyright" in (archive / LIBRARIES / f"{name}.copyright").read_text().lower()


@pytest.mark.parametrize("off", ["CPU", "AIE", "ROCM", "XE", "CUDA", "COMMAND"])
@pytest.mark.full
def test_the_build_has_every_other_backend_with_one_off(tmp_path, off):
    switch = f"-DGEMMBENCH_BACKEND_{off}=OFF"
    assert f"{off.lower()}: off" in run("cmake", "-S", SOURCE, "-B", tmp_path, "-GNinja", switch)
    commands = run("ninja", "-C", tmp_path, "-t", "commands", "all")
    assert f"-o lib/gemmbench/{off.lower()}.so" not in commands
    assert "-lgemmbench" not in commands  # what CMake makes of a target that is not there
