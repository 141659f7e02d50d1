"""Registers, spills and instructions a step of the spectrum kernels, from their machine code for sm_90."""

import os
import re
import subprocess
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

# An H100 SXM's 132 processors at 1.98 GHz each issue 128 instructions a cycle, 64 of them in double.
DOUBLE_RATE, ISSUE_RATE = 132 * 1.98e9 * 64, 132 * 1.98e9 * 128
DOUBLE = re.compile(r"\b(DFMA|DMUL|DADD|DSETP)\b")


def cuobjdump(build: Path, option: str) -> str:
    folders = [str(path.parent) for path in Path(sysconfig.get_path("purelib")).glob("nvidia/**/bin/*")]
    kernels = build / "kernels/CMakeFiles/network_cuda.dir/cuda/spectrum.cu.o"
    environment = os.environ | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
    command = ["cuobjdump", option, "--gpu-architecture", "sm_90", str(kernels)]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def target_of(instruction: str) -> int | None:
    jump = re.search(r"\bBRA\b.*0x([0-9a-f]+)", instruction)
    return int(jump[1], 16) // 16 if jump else None


def shortest_path(code: list[str], first: int, last: int) -> list[str]:
    """Through a loop's body, which leaves out what only some steps do."""
    paths: dict[int, list[str]] = {first: []}
    for place in range(first, last):
        if place not in paths or code[place].startswith("CALL"):  # a division's slow path
            continue
        path, target = [*paths.pop(place), code[place]], target_of(code[place])
        always_jumps = target is not None and re.fullmatch(r"BRA 0x\w+", code[place].strip())
        for onward in [
            *([] if always_jumps else [place + 1]),
            *([target] if target and target > place else []),
        ]:
            paths[onward] = min(paths.get(onward, path), path, key=len)
    return paths.get(last, [])


def tanh_step(code: list[str], neurons: int) -> list[str]:
    """Only the loop of plain tanh networks must divide once for each neuron."""
    loops = [
        (target, place)
        for place, one in enumerate(code)
        if (target := target_of(one)) and 0 < place - target < 4000
    ]
    bodies = [shortest_path(code, *loop) for loop in loops]
    steps = (body for body in bodies if sum("FMA" in one for one in body) >= 10 * neurons)
    return min((body for body in steps if sum("MUFU.RCP" in one for one in body) == neurons), key=len)


def table(build: Path) -> Iterator[Iterable[object]]:
    usage = {
        name: rest
        for name, *rest in re.findall(
            r"Function (\S+):\s+REG:(\d+) STACK:(\d+)", cuobjdump(build, "-res-usage")
        )
    }
    listings = dict(part.split("\n", 1) for part in cuobjdump(build, "-sass").split("Function : ")[1:])
    yield (
        "neurons",
        "precision",
        "registers",
        "stack, bytes",
        "instructions a step",
        "in double",
        "bound on an H100, G steps/s",
    )
    for neurons in (2, 3, 4, 0):
        for precision, letter in (("double", "d"), ("single", "f")):
            network = f"SmallNetworkI{letter}Li{neurons}ELb0" if neurons else f"LargeNetworkI{letter}"
            name = next(name for name in usage if network in name)
            if not neurons:
                yield "any number", precision, *usage[name], "", "", ""
                continue
            step = tanh_step(re.findall(r"/\*[0-9a-f]{4,}\*/\s+([^;]+);", listings[name]), neurons)
            double = sum(bool(DOUBLE.search(one)) for one in step)
            bound = min(ISSUE_RATE / len(step), DOUBLE_RATE / max(1, double))
            yield neurons, precision, *usage[name], len(step), double, f"{bound / 1e9:.0f}"
