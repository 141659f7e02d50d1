"""Real processes: killed, signalled, starved of disk, split and joined."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import (
    EXAMPLES,
    PAPER,
    PROGRAM,
    assert_same_bits,
    contents,
    peak_memory,
    refusal,
    run,
    settings,
    sides,
    summary,
)

FAULTS = PROGRAM.parents[1] / "tests/libfaults.so"
HAS_MPI = (PROGRAM.parents[1] / "lib/weightscape/libweightscape-mpi.so").exists() and shutil.which("mpirun")
needs_mpi = pytest.mark.skipif(not HAS_MPI, reason="built without MPI")
CPU = ["--device", "cpu"]


def mpirun(ranks):
    loopback = [
        "--mca",
        "pml",
        "ob1",
        "--mca",
        "btl",
        "self,tcp",
        "--mca",
        "btl_tcp_if_include",
        "lo",
        "--mca",
        "oob_tcp_if_include",
        "lo",
    ]
    return [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        *loopback,
        "--host",
        f"127.0.0.1:{ranks}",
        "-np",
        str(ranks),
    ]


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Commands of a few seconds each, and the files that they write undisturbed."""
    folder = tmp_path_factory.mktemp("jobs")
    np.savetxt(folder / "p.csv", np.random.default_rng(0).random((9000, 2)) - [1, 0])
    run("store", PAPER, "-o", folder / "big.h5", *settings("memory.lattice=150"))
    run("store", PAPER, "-o", folder / "small.h5", *settings("memory.lattice=70"))
    sweep = "axis=[{name = 'memory.snr_db', values = [24, 27, 30]}]"
    # Long enough to interrupt, however fast the machine.
    grid = ["map", PAPER, *sides(231, 230)]
    seconds = summary(*grid, *CPU, "--dry-run")["estimated_seconds"]
    transient = max(500, int(4500 * 2.2 / seconds) - 4000)
    commands = {
        "map": [*grid, *settings(f"run.transient={transient}")],
        "recall": ["recall", folder / "big.h5", folder / "p.csv"],
        "continuous": ["recall", folder / "small.h5", folder / "p.csv", "--continuous"],
        "capacity": ["capacity", PAPER, *settings(sweep, "memory.trials=6000")],
    }
    for name, command in commands.items():
        run(*command, *CPU, "-o", folder / f"{name}.h5")
    return {name: ([*command, *CPU], folder / f"{name}.h5") for name, command in commands.items()}


def start(command, *more, launcher=(), **environment):
    arguments = [*launcher, PROGRAM, *map(str, [*command, "-o", "out.h5", *more])]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(arguments, env=os.environ | environment, start_new_session=True, **pipes)


def finish(job, status=0):
    _, errors = job.communicate(timeout=300)
    assert job.returncode == status, errors
    return errors


def kill(job):
    """The whole session: mpirun gives each rank a process group of its own."""
    subprocess.run(["pkill", "-KILL", "--session", str(job.pid)], check=False)
    job.communicate()


def saved(truth):
    """How many items out.h5 holds, each of which must be right."""
    if not Path("out.h5").exists():
        return 0
    with h5py.File("out.h5", locking=False) as file, h5py.File(truth, locking=False) as whole:
        done = file["status"][()] != 255
        for name in file.attrs["item_datasets"].split():
            np.testing.assert_array_equal(file[name][()][done], whole[name][()][done])
    return int(done.sum())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def kill_once_work_is_saved(job, truth):
    """The job runs only in short bursts, so that its first checkpoint comes well before its end."""
    deadline = time.monotonic() + 120
    while not saved(truth):
        assert time.monotonic() < deadline
        job.send_signal(signal.SIGCONT)
        time.sleep(0.05)
        job.send_signal(signal.SIGSTOP)
        time.sleep(0.05)
    job.kill()


@pytest.mark.parametrize("name", ["map", "recall", "continuous", "capacity"])
def test_a_job_killed_at_random_moments_ends_as_if_never_stopped(jobs, name):
    command, truth = jobs[name]
    moments = random.Random(name)
    counts = [0]
    for attempt in range(200):
        threads = 1 if attempt == 15 else moments.randint(1, 3)
        job = start(command, "--threads", threads, *["--force"] * (attempt % 2))
        # First while the file is being made; then at the first checkpoint; then mostly around others.
        moment = (
            moments.uniform(0, 0.03)
            if attempt < 15
            else moments.choice([0.5, 1.05, 1.15, 2.1]) + moments.uniform(-0.05, 0.05)
        )
        if attempt == 15:
            kill_once_work_is_saved(job, truth)
        try:
            job.wait(moment)
        except subprocess.TimeoutExpired:
            job.kill()
        job.communicate()
        counts.append(saved(truth))
        if job.returncode != -signal.SIGKILL:
            break
    assert job.returncode == 0
    assert counts == sorted(counts)
    assert 0 < counts[16] < counts[-1]
    assert_same_bits("out.h5", truth)
    assert os.listdir() == ["out.h5"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, "--time-limit"])
def test_a_stopped_job_exits_with_75_and_keeps_its_work(jobs, how):
    command, truth = jobs["map"]
    job = start(command, "--threads", 1, *([how, "0.7s"] if how == "--time-limit" else []))
    if how != "--time-limit":
        wait_for(lambda: saved(truth))
        job.send_signal(how)
    message = finish(job, 75)
    assert f"stopped with {saved(truth)} of 53130 cells saved" in message
    assert 0 < saved(truth) < 53130
    unfinished = contents("out.h5")
    assert np.isnan(unfinished["lyapunov"][unfinished["status"] == 255]).all()
    assert "run.steps (4000 there, 9 here)" in refusal(*command, "-o", "out.h5", *settings("run.steps=9"))
    assert "unfinished" in refusal("storage-set", "out.h5")


def test_one_long_cell_can_be_stopped():
    run(
        "map",
        EXAMPLES / "henon.toml",
        "-o",
        "m.h5",
        *sides(2, 2),
        *settings("run.steps=1e14"),
        "--time-limit",
        0.2,
        status=75,
    )
    assert "HH:MM:SS" in refusal("map", PAPER, "-o", "m.h5", "--time-limit", "1:30")


def test_readers_and_a_second_job_do_not_disturb_a_job(jobs):
    command, truth = jobs["map"]
    job = start(command, "--threads", 1, HDF5_USE_FILE_LOCKING="TRUE")
    wait_for(lambda: saved(truth))
    job.send_signal(signal.SIGSTOP)
    with h5py.File("out.h5", locking=True):
        assert not summary("info", "out.h5")["complete"]
        run("plot", "out.h5", "-o", "partial.png")
        assert "another job" in run(*command, "-o", "out.h5", "--force", "--restart", status=1).stderr
        job.terminate()
        job.send_signal(signal.SIGCONT)
        finish(job, 75)
        assert "resuming" in finish(start(command, HDF5_USE_FILE_LOCKING="TRUE"))
    assert_same_bits("out.h5", truth)
    assert "already finished" in finish(start(command, "--force"))
    finish(start(command, "--restart", "--time-limit", 0.2), 75)
    assert saved(truth) < 53130


@pytest.mark.unsanitized
def test_two_jobs_on_a_file_system_without_locks_both_finish_it(jobs):
    command, truth = jobs["map"]
    first = start(command, "--threads", 1, LD_PRELOAD=str(FAULTS), FAULT_NO_LOCKS="1")
    wait_for(Path("out.h5").exists)
    finish(start(command, LD_PRELOAD=str(FAULTS), FAULT_NO_LOCKS="1"))
    finish(first)
    assert_same_bits("out.h5", truth)


@pytest.mark.unsanitized
def test_two_machines_whose_locks_are_local_never_publish_each_others_draft():
    command = ["map", PAPER, *sides(5, 5), *CPU]
    run(*command, "-o", "truth.h5")
    paused = []
    for _ in range(2):
        paused.append(start(command, LD_PRELOAD=str(FAULTS), FAULT_LOCAL_LOCKS="1", FAULT_PAUSE_AT_WRITE="1"))
        os.waitid(os.P_PID, paused[-1].pid, os.WSTOPPED)
    first, second = paused
    try:
        first.send_signal(signal.SIGCONT)
        message = finish(first, 1)
        assert not Path("out.h5").exists()
        assert "another job" in message
    finally:
        second.send_signal(signal.SIGCONT)
    finish(second)
    assert_same_bits("out.h5", "truth.h5")
    assert sorted(os.listdir()) == ["out.h5", "truth.h5"]


def test_a_job_whose_file_is_replaced_does_not_report_success(jobs):
    job = start(jobs["map"][0], "--threads", 1)
    wait_for(lambda: saved(jobs["map"][1]))
    job.send_signal(signal.SIGSTOP)
    os.replace(shutil.copy("out.h5", "copy.h5"), "out.h5")
    job.send_signal(signal.SIGCONT)
    assert "replaced while this job was writing it" in finish(job, 1)


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", [["store", PAPER, "--set", "memory.lattice=40"], ["repack", "bank.h5"]])
def test_a_disk_that_fills_at_any_point_of_a_draft_leaves_nothing(command):
    run("store", PAPER, "--set", "memory.lattice=40", "-o", "bank.h5")
    run(*command, "-o", "whole.h5")
    for room in np.linspace(0, os.path.getsize("whole.h5"), 12, endpoint=False, dtype=int):
        message = finish(start(command, LD_PRELOAD=str(FAULTS), FAULT_DISK_BYTES=str(room)), 1)
        assert message.endswith("No space left on device\n")
        assert sorted(os.listdir()) == ["bank.h5", "whole.h5"]


@pytest.mark.unsanitized
def test_a_full_disk_ends_in_a_message_and_loses_nothing(jobs):
    command, truth = jobs["map"]
    for room in (3000, 100000):
        assert "No space left" in finish(
            start(command, LD_PRELOAD=str(FAULTS), FAULT_DISK_BYTES=str(room)), 1
        )
        assert os.listdir() == []
    finish(start(command, "--time-limit", 0.7), 75)
    before = saved(truth)
    assert "No space left" in finish(start(command, LD_PRELOAD=str(FAULTS), FAULT_DISK_BYTES="500000"), 1)
    finish(start(command, "--restart", LD_PRELOAD=str(FAULTS), FAULT_DISK_BYTES="500000"), 1)
    assert saved(truth) >= before > 0
    finish(start(command))
    assert_same_bits("out.h5", truth)


def test_a_damaged_or_foreign_file_is_refused_and_left_alone(jobs):
    command, truth = jobs["map"]
    whole = truth.read_bytes()
    with h5py.File("foreign.h5", "w") as file:
        file["x"] = [1]
    Path("cut.h5").write_bytes(whole[: len(whole) // 2])
    Path("scrambled.h5").write_bytes(whole[:100] + bytes(500) + whole[600:])
    shutil.copy(truth, "later.h5")
    with h5py.File("later.h5", "r+") as file:
        file.attrs["format_version"] += 1
    for name, cause in [
        ("foreign", "not a weightscape result"),
        ("cut", "damaged"),
        ("scrambled", "damaged"),
        ("later", "Upgrade"),
    ]:
        path = Path(f"{name}.h5")
        before = path.read_bytes()
        for arguments in (
            [*command, "-o", path],
            ["info", path],
            ["merge", path, "-o", "x.h5"],
            ["recall", path, PAPER, "-o", "x.h5"],
        ):
            assert cause in refusal(*arguments)
        assert path.read_bytes() == before
    assert "holds a map" in refusal("recall", truth, PAPER, "-o", "x.h5")


@pytest.mark.parametrize(("name", "count"), [("map", 3), ("recall", 2), ("capacity", 4)])
def test_merged_shards_equal_the_whole(jobs, name, count):
    command, truth = jobs[name]
    parts = [f"part{k}.h5" for k in range(count)]
    for k, part in enumerate(parts):
        run(*command, "--shard", f"{k}/{count}", "-o", part)
        assert os.path.getsize(part) < 1.2 * truth.stat().st_size / count + 40000
    for _ in range(2):
        run("merge", *reversed(parts), "-o", "whole.h5")
    assert_same_bits("whole.h5", truth)
    assert "already finished" in run(*command, "-o", "whole.h5").stderr


@pytest.mark.unsanitized
def test_more_shards_than_may_be_open_merge_in_little_memory():
    command = ["map", EXAMPLES / "henon.toml", *sides(15, 10), *settings("run.steps=20"), *CPU]
    run(*command, "-o", "truth.h5")
    parts = [f"{k}.h5" for k in range(120)]
    for k, part in enumerate(parts):
        run(*command, "--shard", f"{k}/{len(parts)}", "-o", part)
    job = subprocess.Popen(
        [PROGRAM, "merge", *parts, "-o", "whole.h5"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
    )
    assert peak_memory(job) < 40e6
    assert_same_bits("whole.h5", "truth.h5")


def test_the_advice_for_an_output_that_is_the_input_can_be_followed():
    run("map", PAPER, *sides(2, 2), "-o", "h.h5")
    message = refusal("map", "h.h5", *settings("run.steps=8000"), "-o", "h.h5")
    assert "choose another output" in message
    assert "--force" not in message


def test_merge_names_every_faulty_part():
    command = ["map", PAPER, *sides(5, 5)]
    for k in (0, 1, 2):
        run(*command, "--shard", f"{k}/5", "-o", f"{k}.h5")
    run(*command, "--shard", "3/5", "-o", "other.h5", *settings("run.seed=1"))
    shutil.copy("1.h5", "copy.h5")
    with h5py.File("2.h5", "r+") as file:
        file["status"][0] = 255
    message = refusal("merge", "other.h5", "0.h5", "1.h5", "2.h5", "copy.h5", "-o", "whole.h5")
    for fault in [
        "other.h5: it is foreign",
        "run.seed",
        "copy.h5: shard 1/5 is repeated",
        "2.h5: it is unfinished",
        "missing: 3/5, 4/5",
    ]:
        assert fault in message
    assert "the shard (0/5 there, 1/5 here)" in refusal(*command, "--shard", "1/5", "-o", "0.h5")
    assert "counts from 0" in refusal(*command, "--shard", "5/5", "-o", "5.h5")
    assert not Path("whole.h5").exists()


def test_datasets_can_be_chosen_and_a_result_repacked(jobs):
    command, truth = jobs["map"]
    assert summary("repack", truth, "-o", "small.h5")["bytes"] < 0.8 * truth.stat().st_size
    assert_same_bits("small.h5", truth)
    assert "already finished" in run(*command, "-o", "small.h5").stderr
    run("repack", "small.h5", "-o", "small.h5", "--force", "--datasets", "lyapunov,period")
    run(*command, "-o", "few.h5", "--datasets", "period,lyapunov")
    assert_same_bits("few.h5", "small.h5")
    assert set(contents("few.h5")) == {"p0", "p1", "exponent", "lyapunov", "period", "status"}
    assert "Did you mean 'lyapunov'?" in refusal(*command, "-o", "x.h5", "--datasets", "lyapnov")


def test_a_dry_run_writes_nothing_and_foretells_the_size(jobs):
    for name in ("map", "recall", "continuous"):
        command, truth = jobs[name]
        plan = summary(*command, "--dry-run")
        assert plan["output_bytes"] == pytest.approx(truth.stat().st_size, rel=0.1)
        assert plan["estimated_seconds"] > 0
    huge = summary("map", PAPER, *sides(2**20, 2**20), "--dry-run")
    assert (huge["cells"], huge["fits_on_disk"]) == (2**40, False)
    assert os.listdir() == []


@pytest.mark.unsanitized
def test_memory_is_flat_in_the_number_of_cells():
    peaks = []
    for side in (1000, 3000):
        brief = settings("run.transient=0", "run.steps=2")
        peaks.append(
            peak_memory(
                start(
                    ["map", EXAMPLES / "henon.toml", *sides(side, side), *brief],
                    *CPU,
                    "--threads",
                    2,
                    "--force",
                )
            )
        )
    assert peaks[1] < peaks[0] + 30e6 < 512e6
    Path("out.h5").unlink()


def test_mpi_is_not_linked():
    assert "mpi" not in subprocess.run(["ldd", PROGRAM], capture_output=True, text=True, check=True).stdout


@needs_mpi
@pytest.mark.parametrize("name", ["map", "recall", "continuous", "capacity"])
def test_mpi_ranks_write_the_same_file(jobs, name):
    command, truth = jobs[name]
    job = start(command, "--json", launcher=mpirun(3))
    output, errors = job.communicate(timeout=300)
    assert (job.returncode, len(output.splitlines())) == (0, 1), errors
    assert_same_bits("out.h5", truth)


@needs_mpi
def test_a_killed_mpi_job_resumes_with_any_number_of_ranks(jobs):
    command, truth = jobs["map"]
    finish(start(command, "--time-limit", 0.8, launcher=mpirun(2)), 75)
    before = saved(truth)
    job = start(command, launcher=mpirun(3))
    wait_for(lambda: saved(truth) > before)
    kill(job)
    assert "another job, which differs" in finish(
        start(command, *settings("run.steps=9"), launcher=mpirun(2)), 2
    )
    finish(start(command, launcher=mpirun(4)))
    assert_same_bits("out.h5", truth)


@needs_mpi
def test_a_rank_with_another_study_stops_the_job(jobs):
    command, truth = jobs["map"]
    stray = [":", "-np", 1, PROGRAM, *command, "-o", "out.h5", *settings("run.seed=1")]
    assert "rank 1: its study" in finish(start(command, *stray, launcher=mpirun(1)), 1)
    assert saved(truth) < 53130
