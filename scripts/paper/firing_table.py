"""Prints each pattern's chance of firing the first unit, from a recall with --errors and --trace."""

import sys

import h5py
import numpy as np

TOLERANCES = (0.015, 0.02, 0.025, 0.03, 0.04, 0.06, 0.08, 0.1, 0.15)


def main(path: str) -> None:
    with h5py.File(path) as recall:
        labels, errors, trace = recall["label"].asstr()[()], recall["errors"][:, 0], recall["trace"][:, 0]
        own = recall["unit_label"].asstr()[0]
    names = sorted(set(labels), key=lambda name: errors[labels == name].mean())
    print("| tolerance of unit", own, "|", " | ".join(names), "|")
    print("|---" * (len(names) + 1) + "|")
    for tolerance in TOLERANCES:
        print(
            f"| {tolerance} |",
            " | ".join(f"{(errors[labels == name] <= tolerance).mean():.1%}" for name in names),
            "|",
        )
    print("| mean error |", " | ".join(f"{errors[labels == name].mean():.3f}" for name in names), "|")
    level = np.sqrt(trace[labels == own].mean(axis=0))
    settled = 1 + np.argmax(level < 1.1 * level[len(level) // 2 :].mean())
    print(f"\nThe error for {own} is within 10% of its final level from step {settled}.")


if __name__ == "__main__":
    main(sys.argv[1])
