"""Results as xarray Datasets."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

FilePath = str | os.PathLike[str]


def load(path: FilePath) -> xr.Dataset:
    """Opens a result file. Its values are read when they are first used."""
    return xr.open_dataset(path, engine="h5netcdf", driver_kwds={"locking": False})


def to_dataset(attributes: Mapping[str, Any], arrays: Mapping[str, tuple[list[str], Any, str]]) -> xr.Dataset:
    """The same as `load` would give for the file."""
    variables = {}
    for name, (dims, values, description) in arrays.items():
        data, encoding = np.asarray(values, dtype=str if isinstance(values, list) else None), None
        if data.dtype == np.int16:
            data = np.where(data == -1, np.float32("nan"), data)
            encoding = {"dtype": np.dtype(np.int16), "_FillValue": np.int16(-1)}
        variables[name] = xr.Variable(
            dims, data, {"long_name": description} if description else None, encoding, fastpath=True
        )
    return xr.Dataset(variables, attrs=attributes)
