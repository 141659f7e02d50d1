"""Runs weightscape-sim, the program on an interpreted GPU."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM

SIM = PROGRAM.with_name("weightscape-sim")
needs_sim = pytest.mark.skipif(not SIM.exists(), reason="built without the CUDA Toolkit")


def simulate(*arguments, status=0, program=(SIM,), **variables):
    """Keywords are the interpreter's variables. The result also has the launches that were made."""
    log = Path("launches.jsonl").absolute()
    log.write_text("")
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    for name, value in (variables | {"launches": log}).items():
        environment[f"PTXSIM_{name.upper()}"] = str(value)
    command = list(map(str, [*program, *arguments]))
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    done.launches = [json.loads(line) for line in log.read_text().splitlines()]
    return done


def cards_in(launches):
    return {launch["card"] for launch in launches}
