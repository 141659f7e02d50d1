"""The capacity of Hopfield's memory with a given number of weights, by simulation.

    .venv/bin/python scripts/paper/hopfield_memory.py 1316 35000

Its N neurons have N (N - 1) / 2 weights, which Hebb's rule sets from random patterns of N bits (Hopfield,
PNAS 79, 2554, 1982). A cue is a stored pattern with 5% of its bits flipped. All neurons are updated together,
20 times. The capacity is the most patterns for which 99% of the cues then end nearer to their own pattern
than to any other, which is what a bank's best unit must do. It is also given for cues that must end on their
pattern exactly.
"""

import math
import sys

import numpy as np

FLIPPED, UPDATES, CUES = 0.05, 20, 1000


def recall_rate(neurons: int, count: int, exactly: bool, rng: np.random.Generator) -> float:
    right = []
    for _ in range(math.ceil(CUES / count)):
        patterns = rng.choice(np.array([-1, 1], np.float32), (count, neurons))
        own = np.arange(min(count, CUES))
        states = np.where(rng.random((len(own), neurons)) < FLIPPED, -patterns[own], patterns[own])
        for _ in range(UPDATES):
            # W = P'P without its diagonal, applied without being formed.
            states = np.where(states @ patterns.T @ patterns >= count * states, np.float32(1), np.float32(-1))
        overlaps = states @ patterns.T
        right.append(overlaps[own, own] == neurons if exactly else overlaps.argmax(axis=1) == own)
    return float(np.mean(right))


def capacity(neurons: int, exactly: bool) -> int:
    rng = np.random.default_rng(1982)
    holds, fails = 0, neurons // 2 + 2
    while fails - holds > max(1, holds // 100):
        count = (holds + fails) // 2
        holds, fails = (count, fails) if recall_rate(neurons, count, exactly, rng) >= 0.99 else (holds, count)
    return holds


def main(words: list[str]) -> None:
    print("| weights | neurons | patterns told apart | patterns restored exactly |\n|---|---|---|---|")
    for weights in map(int, words):
        neurons = (1 + math.isqrt(1 + 8 * weights)) // 2
        print(
            f"| {weights:,} | {neurons:,} | {capacity(neurons, False):,} | {capacity(neurons, True):,} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
