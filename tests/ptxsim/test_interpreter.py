"""The interpreter gives the host's answers, and catches each fault that selftest.cu plants."""

import os
import subprocess

import pytest
from conftest import PROGRAM

SELFTEST = PROGRAM.with_name("ptxsim-selftest")
pytestmark = pytest.mark.skipif(not SELFTEST.exists(), reason="built without the CUDA Toolkit")


def selftest(*case, **variables):
    variables = {f"PTXSIM_{name.upper()}": value for name, value in variables.items()}
    environment = os.environ | {"PTXSIM_CARDS": "h100,a100,t4", "CUDA_VISIBLE_DEVICES": "0,1,2"} | variables
    return subprocess.run([SELFTEST, *case], env=environment, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("order", ["lockstep", "forward", "reverse"])
def test_sound_kernels_pass_and_planted_faults_are_caught(order):
    cases = selftest().stdout.splitlines()
    assert len(cases) > 30
    for name, _, message in (case.partition(" ") for case in cases):
        done = selftest(name, order=order)
        assert message in done.stderr if message else (done.returncode, done.stderr) == (0, ""), name


@pytest.mark.parametrize("order", ["forward", "reverse"])
def test_a_missing_barrier_also_changes_the_answer(order):
    assert "wrong answer" in selftest("missing-barrier", order=order, races="ignore").stderr


def test_a_launch_fails_on_request():
    assert "launch 1 fails" in selftest("reduce", fail_launch="1").stderr


def test_strided_accesses_are_counted():
    counts = '"sectors": 32, "least_sectors": 4, "wavefronts": 33, "least_wavefronts": 2'
    assert counts in selftest("strided", counts="/dev/stdout").stdout
