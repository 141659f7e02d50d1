"""Reads slices of a result's arrays, as its Description explains them."""

import io
import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import h5py
import numpy as np
from numpy.typing import NDArray

from weightscape.hdf5 import DRIVER
from weightscape.plot.description import Description

if TYPE_CHECKING:
    import xarray

Source: TypeAlias = "str | os.PathLike[str] | xarray.Dataset"

EVERYTHING = slice(None)
OUTLINE_POINTS = 128
COORDINATES_AT_ONCE = 1 << 16

Floats = NDArray[np.float64]
Positions: TypeAlias = "range | NDArray[np.intp]"
Window: TypeAlias = "slice | NDArray[np.intp]"


class PlotError(ValueError):
    """The request cannot be drawn. The message names the cause."""


@dataclass(frozen=True)
class Origin:
    """Where a slab came from, so that it can be read again in full."""

    result: "Result"
    name: str
    fixed: dict[str, int]
    windows: Mapping[str, Window]

    def beside(self, name: str, **more: int) -> "Slab | None":
        """Another dataset at the same cells, if the result has it."""
        return self.result.part(name, self.fixed | more, self.windows) if name in self.result else None


@dataclass(frozen=True)
class Slab:
    """Part of a dataset, with its coordinates rising. Missing values are NaN."""

    source: Description
    name: str
    label: str
    dims: tuple[str, ...]
    coords: tuple[Floats, ...]
    values: Floats
    status: NDArray[np.uint8]
    fixed: dict[str, float]
    origin: Origin | None = None

    def has_status(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(self.status == self.source.statuses[name])

    def is_sound(self) -> NDArray[np.bool_]:
        """A cell that is shown as skipped has the value of a sound corner."""
        return self.has_status("ok") | self.has_status("skipped")

    def along(self, dim: str) -> list["Slab"]:
        """One slab for each value of a dimension."""
        axis = self.dims.index(dim)
        return [
            replace(
                self,
                dims=self.dims[:axis] + self.dims[axis + 1 :],
                coords=self.coords[:axis] + self.coords[axis + 1 :],
                values=np.asarray(self.values.take(index, axis)),
                status=np.asarray(self.status.take(index, axis)),
                fixed={**self.fixed, dim: float(value)},
                origin=self.origin
                and replace(
                    self.origin, fixed={**self.origin.fixed, dim: self.origin.result.nearest(dim, value)}
                ),
            )
            for index, value in enumerate(self.coords[axis])
        ]


def widened(status: NDArray[np.uint8], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """The same along further, inner dimensions."""
    return np.broadcast_to(status.reshape(status.shape + (1,) * (len(shape) - status.ndim)), shape)


def average(samples: Slab, name: str, is_error: bool) -> Slab:
    """The mean over the samples that have a value, or its standard error. Of regimes, the commonest."""
    axis = samples.dims.index("sample")
    first = replace(samples, coords=(*samples.coords[:axis], np.zeros(1), *samples.coords[axis + 1 :])).along(
        "sample"
    )[0]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of cells without values
        count = np.count_nonzero(~np.isnan(samples.values), axis)
        values = (
            np.nanstd(samples.values, axis, ddof=1) / np.sqrt(count)
            if is_error
            else np.nanmean(samples.values, axis)
        )
    if name == "regime":
        codes = list(samples.source.regimes.values())
        votes = [np.count_nonzero(samples.values == code, axis) for code in codes]
        values = np.where(count > 0, np.take(codes, np.argmax(votes, axis=0)), np.nan)
    statuses = samples.source.statuses
    status = np.where(count > 0, statuses["ok"], first.status)
    status = np.where(samples.has_status("pending").any(axis), statuses["pending"], status)
    label = {"chaotic_share": "probability of chaos", "regime": "commonest regime"}.get(
        name, f"mean {samples.label}"
    )
    label = f"standard error of the {label}" if is_error else label
    return replace(
        first,
        name=name,
        label=label,
        values=np.asarray(values),
        status=status.astype(np.uint8),
        fixed=samples.fixed,
    )


class Result:
    """A result file, which a job may still be writing."""

    def __init__(
        self,
        source: Source,
        most_points: int | None,
        outline: bool = False,
        description: Description | None = None,
    ) -> None:
        """Slabs are thinned to about most_points along each of two dimensions.

        In an outline they are only a corner, which is enough to tell what a figure would show.
        """
        self.outline = outline
        self.path = path = (
            Path(source)
            if isinstance(source, str | os.PathLike)
            else Path(source.encoding.get("source", "Dataset"))
        )
        self.most_points = most_points
        try:
            self.file = (
                h5py.File(io.BytesIO(source.to_netcdf(engine="h5netcdf")))
                if not isinstance(source, str | os.PathLike)
                else h5py.File(path, "r", driver=DRIVER, locking=False)
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "it is damaged, or not an HDF5 file"
            raise PlotError(f"{path}: cannot be read: {cause}.") from error
        self.attrs = self.file.attrs
        self.description = description or Description.from_attributes(str(path), self.attrs)
        self.kind = self.description.kind
        self.axes = [dim for dim in self.description.item_dimensions if dim in self]
        self.is_ensemble = self.description.is_ensemble
        self.has_points = self.description.has_points and "point" in self.axes

    def __contains__(self, name: str) -> bool:
        """An axis no longer counts once a Dataset has been cut at one of its values."""
        return name in self.file and not (
            self.file[name].ndim == 0 and name in self.description.item_dimensions
        )

    def array(self, name: str) -> Floats:
        return np.asarray(self.file[name][()], dtype=np.float64)

    def coordinates(self, dim: str, part: Window = EVERYTHING) -> Floats:
        """Positions stand in for names."""
        if self.file[dim].dtype.kind == "O":
            return np.arange(self.size(dim), dtype=np.float64)[part]
        return np.asarray(self.file[dim][part], dtype=np.float64)

    def labels(self, name: str, part: slice = EVERYTHING) -> list[str]:
        """As text, which is empty where there is none."""
        data = self.file[name]
        if data.dtype.kind == "O":
            return list(data.asstr()[part])
        return ["" if label in data.attrs.get("_FillValue", []) else str(label) for label in data[part]]

    def datasets(self) -> list[str]:
        return [name for name, data in self.file.items() if not data.is_scale and data.dtype.kind in "fiu"]

    def dims(self, name: str) -> list[str]:
        if name not in self.datasets():
            raise PlotError(f"{self.path} has no dataset '{name}'. It has: {', '.join(self.datasets())}.")
        if not all(len(dim) for dim in self.file[name].dims):
            raise PlotError(
                f"{self.path}: '{name}' has no dimension scales attached, so its axes are unknown."
            )
        return [dim[0].name.lstrip("/") for dim in self.file[name].dims]

    def size(self, dim: str) -> int:
        return len(self.file[dim])

    def nearest(self, dim: str, value: float) -> int:
        if dim not in self or not self.file[dim].is_scale:
            known = ", ".join(name for name, data in self.file.items() if data.is_scale)
            raise PlotError(f"--slice: {self.path} has no dimension '{dim}'. It has: {known}.")
        values = self.coordinates(dim)
        if value in values:
            return int(np.argmax(values == value))
        if not values.min() <= value <= values.max():
            raise PlotError(f"--slice {dim}={value:g}: it runs from {values.min():g} to {values.max():g}.")
        return int(np.abs(values - value).argmin())

    def rising(self, dim: str) -> Positions:
        """Its positions in the order of their coordinates, which are held whole only if they are unsorted."""
        size = self.size(dim)
        signs: set[float] = set()
        for first in range(0, size, COORDINATES_AT_ONCE):
            signs.update(
                np.unique(
                    np.sign(np.diff(self.coordinates(dim, slice(first, first + COORDINATES_AT_ONCE + 1))))
                )
            )
        if signs <= {0, 1}:
            return range(size)
        return range(size)[::-1] if signs == {-1} else np.argsort(self.coordinates(dim), kind="stable")

    def is_averaged(self, name: str, fixed: Mapping[str, int]) -> bool:
        return self.is_ensemble and "sample" not in fixed and "sample" in self.dims(name)

    def slab(self, name: str, fixed: dict[str, int], thin: bool = True) -> Slab:
        """The dataset at these indices, which it need not have. An ensemble's other samples are averaged."""
        free = [dim for dim in self.dims(name) if dim not in fixed]
        wide = [dim for dim in free if self.size(dim) > 64 and not (dim == "sample" and self.is_ensemble)]
        windows: dict[str, Window] = {}
        if self.outline:
            lowest = {dim: self.rising(dim)[:OUTLINE_POINTS] for dim in wide}
            windows = {dim: slice(min(at), max(at) + 1) for dim, at in lowest.items()}
        elif thin and self.most_points is not None:
            most = self.most_points ** (2 / max(1, len(wide)))
            windows = {dim: slice(None, None, math.ceil(self.size(dim) / most)) for dim in wide}
        return replace(self.part(name, fixed, windows), origin=Origin(self, name, fixed, windows))

    def part(self, name: str, fixed: dict[str, int], windows: Mapping[str, Window]) -> Slab:
        """The same, at exactly these positions along some dimensions, and at all along the others."""
        if not self.is_averaged(name, fixed):
            return self.read(name, fixed, windows)
        mean_of = name.removesuffix("_error") if name.removesuffix("_error") in self else name
        return average(self.read(mean_of, fixed, windows), name, is_error=mean_of != name)

    def status_at(self, index: Mapping[str, "int | Window"]) -> NDArray[np.uint8]:
        """The finest status that there is along the first of these dimensions."""
        codes = self.description.statuses
        status = np.array(codes["ok"], np.uint8)
        for name in self.description.status_datasets:
            if name not in self or list(index)[: len(self.axes)] != self.axes:
                break
            dims = self.dims(name)
            if list(index)[: len(dims)] == dims:
                finer = np.asarray(self.file[name][tuple(index[dim] for dim in dims)])
                status = np.where(widened(status, finer.shape) == codes["pending"], codes["pending"], finer)
        return status

    def values_at(self, name: str, at: Mapping[str, "int | Window"]) -> tuple[Floats, NDArray[np.uint8]]:
        """In the file's order, with the status of each. Pending and missing values are NaN.

        A skipped cell has the value of the cell that stands in for it in host/map/refinement.hpp, and that
        cell's status unless it is ok.
        """
        values, status = self.stored_at(name, at)
        codes = self.description.statuses
        lacking = np.asarray(status == codes["skipped"])
        for shift in range(1, 32):
            if not lacking.any():
                break
            coarse_values, coarse_status = self.nearest_on_grid(name, at, 1 << shift)
            found = lacking & (coarse_status != codes["skipped"])
            values = np.where(found, coarse_values, values)
            status = np.where(found & (coarse_status != codes["ok"]), coarse_status, status)
            lacking = lacking & ~found
        return values, status

    def nearest_on_grid(
        self, name: str, at: Mapping[str, "int | Window"], side: int
    ) -> tuple[Floats, NDArray[np.uint8]]:
        """The same from the nearest cells among those at every so many places, and at the ends."""
        coarse = dict(at)
        takes: list[NDArray[np.intp]] = []
        for dim in self.axes:
            places = np.arange(self.size(dim))[at.get(dim, EVERYTHING)]
            nearest = np.minimum((places + side // 2) // side * side, self.size(dim) - 1)
            if nearest.ndim == 0:
                coarse[dim] = int(nearest)
            elif takes:
                coarse[dim] = slice(nearest.min(), nearest.max() + 1)
                takes.append(nearest - nearest.min())
            else:  # h5py takes a list along one dimension only
                coarse[dim], inverse = np.unique(nearest, return_inverse=True)
                takes.append(inverse)
        values, status = self.stored_at(name, coarse)
        return values[np.ix_(*takes)], status[np.ix_(*takes)]

    def stored_at(self, name: str, at: Mapping[str, "int | Window"]) -> tuple[Floats, NDArray[np.uint8]]:
        index = {dim: at.get(dim, EVERYTHING) for dim in self.dims(name)}
        status = self.status_at(index)  # first, because a job writes it after the values
        data = self.file[name]
        values = np.asarray(data[tuple(index.values())], dtype=np.float64)
        status = widened(status, values.shape)
        values[status == self.description.statuses["pending"]] = np.nan
        values[values == data.attrs.get("_FillValue", [np.nan])[0]] = np.nan
        return values, status

    def read(self, name: str, fixed: dict[str, int], windows: Mapping[str, Window]) -> Slab:
        dims = self.dims(name)
        free = [dim for dim in dims if dim not in fixed]
        values, status = self.values_at(name, {**windows, **fixed})
        coords = [self.coordinates(dim, windows.get(dim, EVERYTHING)) for dim in free]
        orders = [np.argsort(coord, kind="stable") for coord in coords]
        rising = np.ix_(*orders)
        return Slab(
            source=self.description,
            name=name,
            label=name if name == "regime" else self.file[name].attrs.get("long_name", name),
            dims=tuple(free),
            coords=tuple(coord[order] for coord, order in zip(coords, orders, strict=True)),
            values=np.asarray(values[rising]),
            status=np.asarray(status[rising]),
            fixed={
                dim: float(self.coordinates(dim, slice(fixed[dim], fixed[dim] + 1))[0])
                for dim in dims
                if dim in fixed
            },
        )
