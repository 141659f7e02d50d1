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
    objects = list(OBJECTS.glob(f"network_{name}.dir/**/*.o"))
    if not objects:
        pytest.skip("not an x86 build")
    symbols = output_of("nm", "--defined-only", "--extern-only", "--just-symbols", *objects).split()
    own = [symbol for symbol in symbols if f"{len(name)}{name}" in symbol]
    assert own
    assert [
        symbol for symbol in symbols if symbol not in own and not re.search("CpuEntry|DW.ref", symbol)
    ] == []


def cuobjdump(*options):
    objects = list(OBJECTS.glob("*_cuda.dir/**/*.o"))
    if not objects:
        pytest.skip("built without the CUDA Toolkit")
    program = next(Path(sysconfig.get_path("purelib")).glob("nvidia/**/cuobjdump"))
    return "".join(output_of(program, *options, one) for one in objects)


def test_there_is_machine_code_for_every_card_from_the_t4_to_the_b200():
    built = set(re.findall(r"sm_(\d+)", cuobjdump("--list-elf")))
    cache = (PROGRAM.parents[1] / "CMakeCache.txt").read_text()
    nvcc = re.search("CUDAToolkit_NVCC_EXECUTABLE:.*=(.*)", cache)[1]
    known = set(re.findall(r"sm_(\d+)", output_of(nvcc, "--list-gpu-code")))
    assert built >= {"70", "75", "80", "90", "100", "120"} & known != set()


def test_small_networks_stay_in_registers_on_sm_90():
    usage = cuobjdump("--dump-resource-usage", "--gpu-architecture", "sm_90")
    kernels = re.findall(
        r"Function (\S*SmallNetwork\S*):\s+REG:\d+ STACK:(\d+) SHARED:\d+ LOCAL:(\d+)", usage
    )
    assert len(kernels) >= 16
    assert [name for name, stack, local in kernels if (stack, local) != ("0", "0")] == []
