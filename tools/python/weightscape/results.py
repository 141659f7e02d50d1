"""Results as xarray Datasets."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from weightscape.hdf5 import DRIVER

FilePath = str | os.PathLike[str]

# How a file holds `recalled_label`, if it is text.
CHARACTERS = {"dtype": "S1", "char_dim_name": "label.byte"}


def with_integer_labels(result: xr.Dataset) -> xr.Dataset:
    """xarray makes reals of all integers that may be missing, even if none is."""
    labels = result.get("recalled_label")
    if labels is not None and labels.dtype.kind == "f" and labels.notnull().all():
        labels.variable.data = labels.values.astype(np.int64)
    return result


def load(path: FilePath) -> xr.Dataset:
    """Opens a result file. Its values are read when they are first used."""
    return with_integer_labels(
        xr.open_dataset(path, engine="h5netcdf", driver=DRIVER, driver_kwds={"locking": False})
    )


def to_dataset(
    attributes: Mapping[str, Any], arrays: Mapping[str, tuple[list[str], Any, str, int | None]]
) -> xr.Dataset:
    """The same as `load` would give for the file."""
    variables = {}
    for name, (dims, values, description, fill) in arrays.items():
        data = np.asarray(values, dtype=str if isinstance(values, list) else None)
        encoding: dict[str, Any] = {}
        if fill is not None:
            encoding = {"dtype": data.dtype, "_FillValue": data.dtype.type(fill)}
            data = np.where(data == fill, np.float32("nan"), data)
        elif name == "recalled_label":
            data, encoding = data.astype(object), dict(CHARACTERS)
        variables[name] = xr.Variable(
            dims, data, {"long_name": description} if description else None, encoding, fastpath=True
        )
    return with_integer_labels(xr.Dataset(variables, attrs=attributes))


def is_from(result: xr.Dataset, path: FilePath | None) -> bool:
    """Whether the Dataset was opened from this file, under any name."""
    source = result.encoding.get("source")
    try:
        return source is not None and path is not None and os.path.samefile(source, path)
    except OSError:
        return False
