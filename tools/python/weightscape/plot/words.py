"""The words and numbers in a figure, as a person would write them."""

from collections.abc import Mapping

from weightscape.plot.result import Slab

RANKS = ("exponent", "conditional_exponent")
UNITS = ("paper's unit", "filter")
DIRECTIONS = {1.0: "going up", -1.0: "going down"}
DIMENSIONS = {
    "memory.snr_db": "signal-to-noise ratio (dB)",
    "memory.noise_std": "noise",
    "memory.presentation": "steps in a presentation",
    "memory.settle": "steps to settle",
    "memory.tolerance": "tolerance",
    "memory.mismatch": "mismatch",
    "memory.relative_mismatch": "relative mismatch",
    "memory.bits": "bits",
    "memory.units": "units",
    "memory.unit": "kind of unit",
    "drive_level": "level of the drive",
}


def literal(text: str) -> str:
    """matplotlib would read a user's dollars as mathematics."""
    return text.replace("$", r"\$")


def number(value: float) -> str:
    return f"{value:.6g}".replace("-", "\N{MINUS SIGN}")


def name_of(dim: str) -> str:
    return DIMENSIONS.get(dim, dim)


def ranked(index: float) -> str:
    place = int(index) + 1
    ending = "th" if place // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return "largest" if place == 1 else f"{place}{ending}"


def describe(fixed: Mapping[str, float]) -> str:
    def phrase(dim: str, value: float) -> str:
        if dim in RANKS:
            return ranked(value)
        if dim == "direction":
            return DIRECTIONS[value]
        if dim == "memory.unit":
            return UNITS[int(value)]
        if dim in ("order", "neuron", "sample", "start", "point"):
            return f"{dim} {value:.0f}"
        return f"{name_of(dim)} = {number(value)}"

    return ", ".join(phrase(dim, value) for dim, value in fixed.items())


def caption(fixed: Mapping[str, float]) -> str:
    """Which exponent it is stands in its label instead."""
    return describe({dim: value for dim, value in fixed.items() if dim not in RANKS})


def label_of(slab: Slab) -> str:
    rank = next((ranked(slab.fixed[dim]) + " " for dim in RANKS if dim in slab.fixed), "")
    before, own, after = slab.label.partition("conditional" if "conditional" in slab.label else "Lyapunov")
    return f"{before}{rank}{own}{after}" if own else rank + slab.label


def as_slices(fixed: Mapping[str, float]) -> str:
    """For programs, and the headings of a table."""
    return ", ".join(
        DIRECTIONS[value] if dim == "direction" else f"{dim} = {value:.6g}" for dim, value in fixed.items()
    )
