"""The array job, on a real Slurm of one host, with a key of its own."""

import getpass
import json
import subprocess

import pytest
from servers import eventually, free_port, running

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmctldPort={controller}
SlurmdPort={node}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def wait_for_queue(environment, deadline_s):
    queue = ["squeue", "--noheader"]
    eventually(lambda: not subprocess.check_output(queue, env=environment), deadline_s)


def run_night(job, folder, environment):
    """Leaves no job behind: without its daemons, a job's slurmstepd would wait for ever."""
    try:
        subprocess.run(job, cwd=folder, env=environment, check=True, timeout=120)
        wait_for_queue(environment, 180)
    finally:
        subprocess.run(["scancel", "--partition=all"], env=environment, check=True, timeout=60)
        wait_for_queue(environment, 60)


@pytest.mark.full
def test_the_array_job_runs_a_night(gemmbench, source, require_tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(
            controller=free_port(), node=free_port(), user=getpass.getuser(), folder=folder
        )
    )
    environment = gemmbench.environment | {
        "SLURM_CONF": str(folder / "slurm.conf"),
        "GEMMBENCH": str(gemmbench.path),
        "SHARDS": "3",
    }
    subprocess.run([require_tool("mungekey"), f"--keyfile={folder}/munge.key"], check=True)
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    munge += ["--foreground", "--force", f"--socket={folder}/munge.socket"]
    options = {"folder": folder, "env": environment}
    with running(require_tool("munged"), *munge, **options):
        eventually((folder / "munge.socket").exists)
        with (
            running(require_tool("slurmctld"), "-D", **options),
            running(require_tool("slurmd"), "-D", "-N", "localhost", **options),
        ):
            job = [source / "dashboards/nightly/slurm.sh", "--shape", "Dx64x64", "--tokens=1,2,3,4"]
            run_night(job, gemmbench.folder, environment)
    assert (gemmbench.folder / "nightly/index.html").exists()
    (night,) = gemmbench.folder.glob("nightly/*/run.json")
    assert [case["m"] for case in json.loads(night.read_text())["cases"]] == [1, 2, 3, 4]
    assert "no regressions" in night.with_name("summary.md").read_text()
