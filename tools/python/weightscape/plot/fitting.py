"""Makes a finished figure's text readable, and makes it fit."""

import math
import textwrap

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from weightscape.plot.words import number


def plain_log_ticks(axis: Axis) -> None:
    """40 in place of 4 x 10^1. Only far from 1 are powers of ten the shorter."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "symlog" and high < 1e6:
        axis.set_major_formatter("{x:,.0f}")
    if axis.get_scale() != "log" or low <= 0:
        return
    decades = math.log10(high / low)
    axis.set_minor_formatter(NullFormatter())
    if decades < 2:
        axis.set_major_locator(
            MaxNLocator(4, steps=[1, 2, 5, 10]) if decades < 0.8 else LogLocator(subs=(1, 2, 5))
        )
    if decades < 2 or (low > 2e-4 and high < 5e4):
        axis.set_major_formatter(
            FuncFormatter(
                lambda value, _: (
                    np.format_float_positional(value, 6, fractional=False, trim="-")
                    if 1e-6 < value < 1e6
                    else number(value)
                )
            )
        )


def wrap(text: Text, room: float) -> None:
    """Into lines that are each at most about so many pixels long."""
    words, box = text.get_text(), text.get_window_extent()
    length = box.height if text.get_rotation() % 180 else box.width
    if length > room and "$" not in words.replace(r"\$", ""):
        longest = max(map(len, words.splitlines()))
        width = max(8, int(longest * room / length))
        if words.endswith(")") and words.rfind(" (") <= width:  # a unit goes whole on a line of its own
            words = "\n(".join(words.rsplit(" (", 1))
        text.set_text(
            "\n".join(textwrap.fill(line, width, break_long_words=False) for line in words.splitlines())
        )


def fit_labels(axes: Axes) -> None:
    box = axes.get_window_extent()
    wrap(axes.yaxis.label, 0.9 * box.height)  # the panel may yet shrink, to make room for more lines
    for text in (
        axes.xaxis.label,
        *(child for child in axes.get_children() if isinstance(child, Text) and child not in axes.texts),
    ):
        wrap(text, 1.1 * box.width)
    # Neighbouring numbers must not touch.
    labels = [label for label in axes.get_xticklabels() if label.get_text()]
    crowding = sum(1.25 * label.get_window_extent().width for label in labels) / box.width
    if crowding > 1.3 and isinstance(axes.xaxis.get_major_locator(), MaxNLocator):
        axes.locator_params("x", nbins=max(2, int(len(labels) / crowding)))


def add_key(figure: Figure, keys: list[Artist]) -> None:
    """Below the panels, in as few rows as fit."""
    for columns in range(len(keys), 0, -1):
        key = figure.legend(handles=keys, loc="outside lower center", ncols=columns)
        if columns == 1 or key.get_window_extent().width < 0.98 * figure.bbox.width:
            return
        key.remove()


def square_up(figure: Figure, panel: Axes, rows: int) -> None:
    """By the figure's height."""
    figure.draw_without_rendering()
    box = panel.get_window_extent()
    figure.set_figheight(figure.get_figheight() + rows * (box.width - box.height) / figure.dpi)
    figure.draw_without_rendering()
