"""A figure together with the numbers that it shows."""

import io
import tempfile
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from weightscape.plot.panels import MARKS, marks
from weightscape.plot.result import Slab
from weightscape.plot.table import write_csv

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "weightscape",
}
FORMATS = (".png", ".svg", ".pdf", ".csv")


def describe(fixed: dict[str, float]) -> str:
    words = {("direction", 1.0): "going up", ("direction", -1.0): "going down"}
    return ", ".join(words.get((dim, value), f"{dim} = {value:.6g}") for dim, value in fixed.items())


def heading(slab: Slab) -> str:
    return f"{slab.name} ({describe(slab.fixed)})" if slab.fixed else slab.name


def literal(text: str) -> str:
    """matplotlib would read a user's dollars as mathematics."""
    return text.replace("$", r"\$")


class NotebookFigure(Figure):
    """It shows itself in a notebook, whether or not pyplot has been started."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110, bbox_inches="tight")
        return picture.getvalue()


class Sheet:
    def __init__(
        self, rows: int, columns: int, panel_size: tuple[float, float], heights: list[int] | None = None
    ) -> None:
        self.figure = NotebookFigure(
            figsize=(columns * panel_size[0] + 0.6, rows * panel_size[1] + 0.3), layout="compressed"
        )
        self.axes: list[Axes] = list(
            self.figure.subplots(rows, columns, squeeze=False, height_ratios=heights).flat
        )
        self.slabs: list[Slab] = []
        self.keys: list[Artist] = []
        self.caption = ""

    def finish(self, title: str) -> None:
        """Adds the title, and a key to the marks that appear."""
        for axes in self.axes:
            axes.set_visible(axes.has_data())
        if title or self.caption:
            self.figure.suptitle("\n".join(filter(None, [literal(title), self.caption])), fontsize=10)
        shown = {name for slab in self.slabs for name in marks(slab)}
        keys = self.keys + [
            Patch(color=colour, label=name) for name, colour in MARKS.items() if name in shown
        ]
        if keys:
            self.figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))

    def save(self, path: Path, dpi: int) -> None:
        """The file appears whole or not at all."""
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".weightscape-") as folder:
            draft = Path(folder) / path.name
            if path.suffix.lower() == ".csv":
                write_csv([(heading(slab), slab) for slab in self.slabs], draft)
            else:
                self.figure.savefig(draft, dpi=dpi, bbox_inches="tight")
            draft.replace(target)
