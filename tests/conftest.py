import json
import os
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
PROGRAM = Path(os.environ.get("WEIGHTSCAPE_PROGRAM", ROOT / "build/bin/weightscape"))
PAPER = EXAMPLES / "paper.toml"


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


def sides(*counts):
    return settings(*(f"axis.{i}.count={count}" for i, count in enumerate(counts)))


def run(*arguments, status=0):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done


def summary(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def refusal(*arguments):
    return run(*arguments, status=2).stderr


def contents(path):
    with h5py.File(path, locking=False) as file:
        return {name: data[()] for name, data in file.items()}


def assert_same_bits(first, second):
    first, second = contents(first), contents(second)
    assert first.keys() == second.keys()
    for name, values in first.items():
        one, other = np.asarray(values), np.asarray(second[name])
        assert one.shape == other.shape, name
        assert one.tolist() == other.tolist() if one.dtype == object else one.tobytes() == other.tobytes(), (
            name
        )


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def peak_memory(job):
    """Waits for a job that must succeed. It samples VmHWM, since rusage counts the forking parent too."""
    peak = 0
    while job.poll() is None:
        for line in Path(f"/proc/{job.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = 1024 * int(line.split()[1])
        time.sleep(0.005)
    assert job.returncode == 0
    assert peak > 0
    return peak
