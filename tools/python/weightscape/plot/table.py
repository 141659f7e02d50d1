"""The numbers of a figure as CSV, at full resolution and a few rows at a time."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from weightscape.plot.result import Slab, Window

VALUES_AT_ONCE = 1 << 14


def as_text(cell: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + cell if re.match(r"[=+\-@\t\r]", cell) else cell


def windows_of(slab: Slab) -> Iterator[dict[str, Window]]:
    """Parts of the first dimension, in rising order."""
    if slab.origin is None or not slab.dims:
        yield {}
        return
    result, first = slab.origin.result, slab.dims[0]
    samples = ["sample"] * result.is_averaged(slab.origin.name, slab.origin.fixed)
    step = max(1, VALUES_AT_ONCE // math.prod(map(result.size, [*slab.dims[1:], *samples])))
    order = result.rising(first)
    for begin in range(0, len(order), step):
        part = order[begin : begin + step]
        yield {first: slice(min(part), max(part) + 1) if isinstance(part, range) else np.sort(part)}


def within(slab: Slab, windows: dict[str, Window]) -> Slab:
    if slab.origin is None:
        return slab
    part = slab.origin.result.part(slab.origin.name, slab.origin.fixed, windows)
    return replace(slab, coords=part.coords, values=part.values, status=part.status)


def has_marks(slab: Slab) -> bool:
    return not all(within(slab, windows).has_status("ok").all() for windows in windows_of(slab))


class Group:
    """Slabs of one file along the same dimensions, which share rows."""

    def __init__(self, headed: dict[str, Slab]) -> None:
        self.headed = headed
        self.first = next(iter(headed.values()))
        self.marked = next((name for name in reversed(headed) if has_marks(headed[name])), None)
        self.names = [*self.first.dims, *headed, *["status"] * (self.marked is not None)]

    def blocks(self) -> Iterator[dict[str, list[Any]]]:
        for windows in windows_of(self.first):
            parts = {name: within(slab, windows) for name, slab in self.headed.items()}
            grid = np.meshgrid(*next(iter(parts.values())).coords, indexing="ij")
            arrays = dict(zip(self.first.dims, grid, strict=True)) | {
                name: part.values for name, part in parts.items()
            }
            status = {} if self.marked is None else {"status": parts[self.marked].status}
            yield {name: values.ravel().tolist() for name, values in (arrays | status).items()}


def write_csv(headed_slabs: list[tuple[str, Slab]], path: Path) -> None:
    """A column for each quantity, and a row for each point of each file."""
    shared: dict[tuple[str, tuple[str, ...]], dict[str, Slab]] = {}
    for heading, slab in headed_slabs:
        shared.setdefault((slab.source.name, slab.dims), {})[heading] = slab
    groups = [Group(headed) for headed in shared.values()]
    several = len({source for source, _ in shared}) > 1
    names = ["file"] * several + list(dict.fromkeys(name for group in groups for name in group.names))
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(as_text, names))
        for group in groups:
            for columns in group.blocks():
                rows = len(next(iter(columns.values())))
                if several:
                    columns["file"] = [as_text(group.first.source.name)] * rows
                writer.writerows(zip(*(columns.get(name, [""] * rows) for name in names), strict=True))
