"""A figure together with the numbers that it shows."""

import io
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from weightscape.plot.fitting import add_key, fit_labels, plain_log_ticks, square_up, wrap
from weightscape.plot.look import current_look
from weightscape.plot.panels import MARKS, marks
from weightscape.plot.result import PlotError, Slab
from weightscape.plot.table import write_csv
from weightscape.plot.words import as_slices, caption, literal

FORMATS = (".png", ".svg", ".pdf", ".csv")


def heading(slab: Slab) -> str:
    return f"{slab.name} ({as_slices(slab.fixed)})" if slab.fixed else slab.name


class NotebookFigure(Figure):
    """It shows itself in a notebook, whether or not pyplot has been started."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110, bbox_inches="tight")
        return picture.getvalue()


class Sheet:
    def __init__(
        self,
        rows: int,
        columns: int,
        panel_size: tuple[float, float],
        heights: list[int] | None = None,
        least_width: float = 2.9,
    ) -> None:
        """Where the figure's width would leave a panel less than least_width, there are fewer columns."""
        self.look = look = current_look()
        self.slabs: list[Slab] = []
        self.keys: list[Artist] = []
        self.fixed: dict[str, float] = {}
        count = rows * columns
        if "axes" in look:
            self.axes: list[Axes] = list(np.ravel(np.array(look["axes"], dtype=object)))[:count]
            if len(self.axes) < count:
                raise PlotError(f"this figure has {count} panels. Give as many axes, or choose one dataset.")
            self.figure: Any = self.axes[0].figure
            return
        size = (columns * panel_size[0] + 0.6, rows * panel_size[1] + 0.3)
        if "size" in look:
            width, *height = np.ravel(look["size"])
            columns = (
                columns if height and width > height[0] else min(columns, max(1, int(width / least_width)))
            )
            rows = math.ceil(count / columns)
            panel_height = max(1.7, (width - 0.4) / columns * panel_size[1] / panel_size[0])
            size = (width, height[0] if height else rows * panel_height + 0.5)
        self.rows = rows
        self.figure = NotebookFigure(figsize=size, layout="constrained" if "size" in look else "compressed")
        self.axes = list(self.figure.subplots(rows, columns, squeeze=False, height_ratios=heights).flat)

    def finish(self, title: str) -> None:
        """Adds the title and a key to the marks that appear, and applies the user's labels and limits."""
        drawn = [axes for axes in self.axes if axes.has_data()]
        look: Any = self.look
        for axes in drawn:
            axes.set(**{name: look[name] for name in ("xlim", "ylim") if name in look})
            axes.set(
                **{
                    name: literal(look[name])
                    for name in ("xlabel", "ylabel")
                    if name in look and getattr(axes, f"get_{name}")()
                }
            )
        bars = [axes for axes in self.figure.axes if axes.get_label() == "<colorbar>" and "axes" not in look]
        for axes in drawn + bars:
            plain_log_ticks(axes.xaxis)
            plain_log_ticks(axes.yaxis)
        heading = "\n".join(filter(None, [literal(title), caption(self.fixed)]))
        shown = {name for slab in self.slabs for name in marks(slab)}
        keys = self.keys + [
            Patch(color=colour, label=name) for name, colour in MARKS.items() if name in shown
        ]
        if "axes" not in look:
            self.fill_figure(drawn, heading, keys)
            return
        if heading:
            self.axes[0].set_title(heading)
        if keys:
            self.axes[-1].legend(handles=keys, frameon=True)

    def fill_figure(self, drawn: list[Axes], heading: str, keys: list[Artist]) -> None:
        for axes in self.axes:
            axes.set_visible(axes in drawn)
        if heading:
            wrap(self.figure.suptitle(heading), 0.92 * self.figure.bbox.width)
        if keys:
            add_key(self.figure, keys)
        chooses_height = (
            np.size(self.look.get("size", ())) == 1 and drawn and all(axes.get_box_aspect() for axes in drawn)
        )
        for axes in drawn if "size" in self.look else []:
            axes.set_box_aspect(None)  # with which matplotlib's layout may clip labels
        if chooses_height:
            square_up(self.figure, drawn[0], self.rows)
        self.figure.draw_without_rendering()
        for axes in self.figure.axes:
            fit_labels(axes)
        if chooses_height:
            square_up(self.figure, drawn[0], self.rows)

    def save(self, path: Path, dpi: int) -> None:
        """The file appears whole or not at all."""
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".weightscape-") as folder:
            draft = Path(folder) / path.name
            if path.suffix.lower() == ".csv":
                write_csv([(heading(slab), slab) for slab in self.slabs], draft)
            else:
                self.figure.savefig(draft, dpi=dpi, bbox_inches=None if "size" in self.look else "tight")
            draft.replace(target)
