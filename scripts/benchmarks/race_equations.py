#!/usr/bin/env python3
"""Times weightscape on a study with equations and two equal axes, beside a C++ loop, in one run.

    race_equations.py maps/chialvo.toml --precision single

The rival is compiled for the one map, with its Jacobian written out by SymPy.
"""

import argparse
import re
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from race import baseline, braces, product, report
from sympy.codegen.rewriting import create_expand_pow_optimization

Study = dict[str, Any]


def symbol(name: str) -> Any:
    return sympy.Symbol(f"own_{name}", real=True)


def right_sides(study: Study) -> dict[Any, Any]:
    """Each variable's right side, in the variables and the axes' parameters."""
    lines = [line.split("=") for line in study["network"]["equations"].strip().splitlines()]
    names: dict[str, Any] = dict(study["parameters"])
    free = [left.strip()[:-1] for left, _ in lines if "'" in left] + [axis["name"] for axis in study["axis"]]
    names |= {name: symbol(name) for name in free}
    sides = {}
    for left, right in lines:
        value = sympy.sympify(right, names)
        if "'" in left:
            sides[names[left.strip()[:-1]]] = value
        else:
            names[left.strip()] = value
    return sides


def as_cpp(value: Any) -> str:
    text = sympy.cxxcode(create_expand_pow_optimization(4)(value))
    # GCC joins a sine and a cosine into a sincos, which it cannot vectorise.
    text = text.replace("std::cos(", "std::sin(1.5707963267948966 + ")
    return re.sub(r"(?<![\w.])\d+\.\d+(e[+-]?\d+)?", r"Real(\g<0>)", text)


def evaluate_source(study: Study) -> str:
    sides = right_sides(study)
    size = len(sides)
    jacobian = sympy.Matrix(list(sides.values())).jacobian(list(sides))
    shared, values = sympy.cse([*sides.values(), *jacobian], sympy.numbered_symbols("shared"))
    named = [(name, f"in[0][{i}][l]") for i, name in enumerate(sides)]
    named += [(symbol(axis["name"]), f"p[{i}][l]") for i, axis in enumerate(study["axis"])]
    named += [(name, as_cpp(value)) for name, value in shared]
    named += [(f"v{k}_{j}", f"in[{k + 1}][{j}][l]") for k in range(size) for j in range(size)]
    lines = [f"const Real {name} = {value};" for name, value in named]
    for i in range(size):
        lines.append(f"out[0][{i}][l] = {as_cpp(values[i])};")
        for k in range(size):
            terms = [f"({as_cpp(values[size * (i + 1) + j])}) * v{k}_{j}" for j in range(size)]
            lines.append(f"out[{k + 1}][{i}][l] = {' + '.join(terms)};")
    block = "[N + 1][N][LANES]"
    head = f"static inline void evaluate(Real (&in){block}, Real (&out){block}, const Real (&p)[2][LANES]) {{"
    return "\n".join([head, "#pragma omp simd", "for (int l = 0; l < LANES; ++l) {", *lines, "}}\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    parser.add_argument("--program", type=Path, default=Path("build/bin/weightscape"))
    options = parser.parse_args()
    study = tomllib.loads(options.study.read_text())
    start, run, axes = np.array(study["network"]["start"], float), study["run"], study["axis"]
    low, high = (braces(np.array([axis[end] for axis in axes], float)) for end in ("from", "to"))
    constants = (
        f"constexpr int N = {len(start)}, SIDE = {axes[0]['count']};\n"
        f"constexpr int TRANSIENT = {run['transient']}, STEPS = {run['steps']};\n"
        f"Real LOW[] = {low}, HIGH[] = {high}, START[] = {braces(start)};\n"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = baseline(
            "equations_baseline.cpp", folder, options.precision, constants + evaluate_source(study)
        )
        command = [options.program, "map", options.study, "--set", f"run.precision={options.precision}"]
        runs["weightscape"] = product(command, folder / "map.h5", lambda f: f["lyapunov"][..., 0].mean())
        report(runs, axes[0]["count"] ** 2 * (run["transient"] + run["steps"]), 0.01)


if __name__ == "__main__":
    main()
