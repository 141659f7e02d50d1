"""How the user wants a figure to look."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypedDict, cast

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes

from weightscape.plot.result import PlotError

DEFAULTS: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "weightscape",
}


class Look(TypedDict, total=False):
    """The options of `weightscape plot` with the same names."""

    size: float | tuple[float, float]
    """The width in inches, or the width and the height."""
    font: str
    font_size: float
    xlabel: str
    ylabel: str
    label: str
    """Of the colour bar."""
    cmap: str
    limits: tuple[float, float]
    """Of the colours."""
    xlim: tuple[float, float]
    ylim: tuple[float, float]
    style: str
    axes: Axes | Sequence[Axes]
    """To draw into, one for each panel."""


LOOK: ContextVar[Look] = ContextVar("look")


def current_look() -> Look:
    return LOOK.get({})


def is_narrow(look: Look | None = None) -> bool:
    """Like a journal's column."""
    return bool(np.ravel((current_look() if look is None else look).get("size", 7))[0] < 5)


def parse_look(texts: Mapping[str, str]) -> Look:
    """From the command line's words."""
    look: Any = dict(texts)
    forms = {"size": "3.4 or 7x3", "font_size": "8"} | dict.fromkeys(("limits", "xlim", "ylim"), "LOW:HIGH")
    for name in texts.keys() & forms.keys():
        try:
            numbers = tuple(map(float, texts[name].lower().split("x" if name == "size" else ":")))
        except ValueError:
            numbers = ()
        if len(numbers) not in {"size": (1, 2), "font_size": (1,)}.get(name, (2,)):
            raise PlotError(f"--{name.replace('_', '-')} {texts[name]}: write it as {forms[name]}.")
        look[name] = numbers[0] if len(numbers) == 1 else numbers
    return cast(Look, look)


def check(look: Look) -> None:
    if unknown := look.keys() - Look.__annotations__.keys():
        raise PlotError(
            f"a figure has no option '{min(unknown)}'. It has: {', '.join(Look.__annotations__)}."
        )
    size = look.get("size", 3)
    if not all(1.5 <= side <= 100 for side in (size if isinstance(size, Sequence) else [size])):
        raise PlotError("the size is in inches, from 1.5 to 100.")
    if not 1 <= look.get("font_size", 9) <= 100:
        raise PlotError("the font's size is in points, from 1 to 100.")
    low, high = look.get("limits", (0, 1))
    if not low < high or not all(
        map(math.isfinite, (low, high, *look.get("xlim", ()), *look.get("ylim", ())))
    ):
        raise PlotError("limits must be finite, and those of the colours must rise.")
    if look.get("cmap", "gray") not in matplotlib.colormaps:
        raise PlotError(f"matplotlib has no colour map '{look['cmap']}'. Try viridis, magma or RdBu_r.")
    if "font" in look:
        try:
            font_manager.findfont(
                font_manager.FontProperties(family=[look["font"]]), fallback_to_default=False
            )
        except ValueError:
            raise PlotError(f"the font '{look['font']}' is not installed. Try serif or sans-serif.") from None


@contextmanager
def drawing_with(look: Look) -> Iterator[None]:
    """The options come first, then their style, the user's matplotlib settings, and last our defaults."""
    check(look)
    defaults: dict[Any, Any] = DEFAULTS | {"font.size": 8 if is_narrow(look) else 9}
    unset = {
        key: value
        for key, value in defaults.items()
        if matplotlib.rcParams[key] == matplotlib.rcParamsDefault[key]
    }
    fonts: dict[Any, Any] = {"font.family": look.get("font"), "font.size": look.get("font_size")}
    with matplotlib.rc_context(unset):
        try:
            matplotlib.style.use(look.get("style", []))
        except OSError:
            known = ", ".join(
                name for name in matplotlib.style.available if not name.startswith(("_", "seaborn"))
            )
            raise PlotError(
                f"'{look['style']}' is neither a matplotlib style nor a file. Styles: {known}."
            ) from None
        matplotlib.rcParams.update({key: value for key, value in fonts.items() if value is not None})
        token = LOOK.set(look)
        try:
            yield
        finally:
            LOOK.reset(token)
