"""Writes the chaotic networks that the GPU bundle times, as studies and as numbers for its CUDA rival.

gpu_workloads.py FOLDER SIZE...
"""

import sys
from pathlib import Path

import numpy as np
from race import SPAN, chaotic_network, map_study

SEED = 21


def main(folder: str, *sizes: str) -> None:
    for size in map(int, sizes):
        weights, bias, start = chaotic_network(size, np.random.default_rng(SEED))
        Path(folder, f"tanh-{size}.toml").write_text(map_study(weights, bias, start, 64, "double"))
        ends = np.add.outer([weights[0, -1], weights[-1, 0]], [-SPAN, SPAN])
        numbers = [size, *ends.flat, *weights.flat, *bias, *start]
        Path(folder, f"tanh-{size}.txt").write_text(" ".join(map(str, numbers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
