"""Results as the library's inputs."""

import os
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from weightscape import _core
from weightscape.results import FilePath

# The library's types of numbers, narrowest first.
STORED_TYPES = (np.uint8, np.int16, np.int32, np.int64, np.float64)


def stored_values(variable: xr.Variable) -> NDArray[Any] | list[str]:
    """As a file would hold them, with missing integers as their fill value again."""
    values = variable.values
    stored, fill = np.dtype(variable.encoding.get("dtype", values.dtype)), variable.encoding.get("_FillValue")
    if values.dtype.kind == "f" and stored.kind in "iu" and fill is not None:
        with np.errstate(invalid="ignore"):
            integers = np.where(np.isnan(values), fill, values.astype(stored))
        if np.array_equal(np.where(integers == fill, np.nan, integers), values, equal_nan=True):
            values = integers
    if values.dtype.kind not in "biuf":
        return [str(value) for value in values.flat]
    wide = next((kind for kind in STORED_TYPES if np.can_cast(values.dtype, kind)), np.float64)
    return np.ascontiguousarray(values, wide)


def from_dataset(dataset: xr.Dataset) -> _core.Result:
    """The inverse of `results.to_dataset`."""
    scalars = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in dataset.attrs.items()
    }
    result = _core.Result(
        {str(name): value for name, value in scalars.items() if isinstance(value, str | int | float)}
    )
    for name, variable in dataset.variables.items():
        description = str(variable.attrs.get("long_name", ""))
        result.add(
            str(name), list(map(str, variable.dims)), variable.shape, description, stored_values(variable)
        )
    return result


def to_source(result: FilePath | xr.Dataset) -> str | _core.Result:
    return from_dataset(result) if isinstance(result, xr.Dataset) else os.fspath(result)
