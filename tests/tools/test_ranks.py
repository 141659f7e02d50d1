"""MPI on real nodes: shares of cards and cores, launchers that do not fit, and ranks on other hosts."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import PAPER, PROGRAM, ROOT, assert_same_bits, run, settings, sides
from simulated import SIM, cards_in, needs_sim, simulate
from test_batch import finish, mpirun, needs_mpi, saved, start, wait_for

pytestmark = needs_mpi

SMALL = ["map", PAPER, *sides(8, 8), *settings("run.transient=20", "run.steps=64")]


def simulate_ranks(command, *visible, **options):
    """With a rank for each of these lists of visible cards."""
    ranks = []
    for cards in visible:
        ranks += [":", "-np", 1, "env", f"CUDA_VISIBLE_DEVICES={cards}", SIM, *command]
    return simulate(*ranks[3:], program=[*mpirun(len(visible))[:-1], 1], **options)


@needs_sim
@pytest.mark.parametrize("visible", [("0,1", "2,3"), ("0,1,2,3", "0,1,2,3")])
def test_ranks_use_every_card_and_share_none(visible):
    command = [*SMALL, "--device", "cuda", "-o", "out.h5"]
    launches = simulate_ranks(command, *visible, cards="h100,h100,h100,h100").launches
    shares = [
        cards_in(launch for launch in launches if launch["process"] == process)
        for process in {launch["process"] for launch in launches}
    ]
    assert [len(share) for share in shares] == [2, 2]
    assert cards_in(launches) == {0, 1, 2, 3}


@needs_sim
def test_a_rank_that_falls_back_to_the_cpu_says_so():
    command = ["map", PAPER, "--threads", 1, "-o", "out.h5", "--time-limit", 3]
    said = simulate_ranks(command, "", "0", cards="h100:busy", status=75).stderr
    assert re.search("rank 1: using cpu.* because cuda:0 .*busy", said)


def test_a_launcher_that_mpi_does_not_understand_is_noticed():
    said = finish(
        start(
            SMALL,
            PMI_RANK="1",
            PMI_SIZE="4",
            OMPI_MCA_ess_singleton_isolated="1",
            OMPI_MCA_btl="self",
            OMPI_MCA_pml="ob1",
        ),
        1,
    )
    assert "started 4 ranks, but MPI finds this one alone" in said
    assert not Path("out.h5").exists()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_binding_that_leaves_cores_idle_is_pointed_out():
    unbound = [*mpirun(2), "--bind-to", "none"]
    assert "--bind-to" not in finish(start(SMALL, launcher=unbound))
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert "bound to 1 of its" in finish(start(SMALL, "--restart", launcher=[*unbound, *one_core]))


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return str(Path(name).absolute())


@pytest.mark.parametrize(("status", "requeued"), [(0, False), (1, False), (75, True)])
def test_the_slurm_template_requeues_only_a_job_that_can_go_on(status, requeued):
    script("srun", f"exit {status}")
    script("scontrol", 'echo "$@"')
    slurm = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "4"}
    done = subprocess.run(
        ["bash", ROOT / "scripts/slurm/mpi.sbatch"], env=slurm, capture_output=True, text=True
    )
    assert (done.stdout, done.returncode) == (("requeue 7\n", 0) if requeued else ("", status))


def ip(*arguments):
    return subprocess.run(["ip", *arguments], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def hosts():
    """Two network namespaces, joined to each other and to nothing else."""
    names = [f"weightscape-{os.getpid()}-{host}" for host in (1, 2)]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]]).returncode != 0:
        pytest.skip("network namespaces need iproute2 and root")
    try:
        ip("netns", "add", names[1])
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", names[1])
        for host, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"192.0.2.{host}/24", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", name, "link", "set", link, "up")
        yield names
    finally:
        for name in names:
            listed = subprocess.run(["ip", "netns", "pids", name], capture_output=True, text=True).stdout
            for process in listed.split():
                subprocess.run(["kill", "-KILL", process])
            subprocess.run(["ip", "netns", "delete", name])


def test_ranks_on_two_hosts_share_a_job_and_it_survives_a_killed_one(hosts):
    # In place of ssh. MPI tells hosts apart by their names.
    agent = script("agent", f'shift; exec ip netns exec {hosts[1]} unshare --uts sh -c "hostname second; $*"')
    options = {"plm_rsh_agent": agent, "pml": "ob1", "btl": "self,tcp"}
    options |= {"btl_tcp_if_include": "wire", "oob_tcp_if_include": "wire"}
    launcher = ["ip", "netns", "exec", hosts[0], "mpirun", "--allow-run-as-root", "--bind-to", "none"]
    launcher += [word for option in options.items() for word in ("--mca", *option)]
    launcher += ["--host", "192.0.2.1,192.0.2.2", "-np", "2"]
    command = ["map", PAPER, *sides(500, 500), "--device", "cpu"]
    run(*command, "-o", "truth.h5")
    command += ["--threads", 1]

    def bytes_from_second():
        return int(ip("netns", "exec", hosts[0], "cat", "/sys/class/net/wire/statistics/rx_bytes"))

    job = start(command, launcher=launcher)
    wait_for(lambda: saved("truth.h5") > 0)
    (rank,) = [
        process
        for process in ip("netns", "pids", hosts[1]).split()
        if Path(f"/proc/{process}/exe").resolve() == PROGRAM.resolve()
    ]
    os.kill(int(rank), signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0
    assert 0 < saved("truth.h5") < 500 * 500

    before = bytes_from_second()
    finish(start(command, launcher=launcher))
    assert bytes_from_second() - before > 1e6
    assert_same_bits("out.h5", "truth.h5")
