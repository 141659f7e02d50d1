"""What the compilers made of the kernels."""

import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
from conftest import PROGRAM

OBJECTS = PROGRAM.parents[1] / "kernels/CMakeFiles"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", ["avx2", "avx512"])
def test_code_for_an_instruction_set_shares_no_symbol_with_other_code(name):
    objects = list(OBJECTS.glob(f"weightscape_{name}.dir/**/*.o"))
    if not objects:
        pytest.skip("not an x86 build")
    symbols = output_of("nm", "--defined-only", "--extern-only", "--just-symbols", *objects).split()
    own = [symbol for symbol in symbols if f"{len(name)}{name}" in symbol]
    assert own
    assert [
        symbol for symbol in symbols if symbol not in own and not re.search("CpuEntry|DW.ref", symbol)
    ] == []


def test_small_networks_stay_in_registers_on_sm_90():
    objects = list(OBJECTS.glob("weightscape_cuda.dir/**/*.o"))
    if not objects:
        pytest.skip("built without the CUDA Toolkit")
    cuobjdump = next(Path(sysconfig.get_path("purelib")).glob("nvidia/**/cuobjdump"))
    usage = "".join(
        output_of(cuobjdump, "--dump-resource-usage", "--gpu-architecture", "sm_90", one) for one in objects
    )
    kernels = re.findall(
        r"Function (\S*SmallNetwork\S*):\s+REG:\d+ STACK:(\d+) SHARED:\d+ LOCAL:(\d+)", usage
    )
    assert len(kernels) >= 16
    assert [name for name, stack, local in kernels if (stack, local) != ("0", "0")] == []
