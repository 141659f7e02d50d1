"""Arrays and DataFrames as the library's tables of patterns."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from weightscape import _core


def to_reals(values: Any) -> NDArray[np.float64]:
    casting: Any = "same_kind" if np.iscomplexobj(values) else "unsafe"
    return np.asarray(values).astype(np.float64, order="C", casting=casting, copy=False)


def column_of(frame: Any, name: Any) -> NDArray[np.float64]:
    """One that is not all numbers is refused only if it is used."""
    try:
        return to_reals(frame[name])
    except (TypeError, ValueError):
        values = [value if isinstance(value, Real) else np.nan for value in frame[name]]
        return np.array(values, dtype=np.float64)


def is_integer(label: Any) -> bool:
    """pandas and xarray turn integers into floats if one is missing."""
    whole = isinstance(label, Integral) or (
        isinstance(label, float | np.floating) and float(label).is_integer()
    )
    return whole and not isinstance(label, bool)


def to_labels(labels: Any) -> tuple[list[str], bool]:
    """As text, which is empty for a missing one, and whether they are integers."""
    labels = labels.values if isinstance(labels, xr.DataArray) else labels
    given = [None if pd.isna(label) is True else label for label in labels]
    integers = all(label is None or is_integer(label) for label in given)
    return ["" if label is None else str(int(label) if integers else label) for label in given], integers


def to_table(patterns: Any, labels: Any, tolerances: ArrayLike | None) -> _core.Table:
    names: list[str] = []
    if isinstance(patterns, xr.DataArray) and patterns.ndim == 2:
        patterns = patterns.transpose(..., "input", missing_dims="ignore").to_pandas()
    if hasattr(patterns, "columns"):
        if len(set(patterns.columns)) < len(patterns.columns):
            raise _core.InputError("patterns: two columns have the same name. Remove or rename one.")
        columns = {str(name).lower(): name for name in patterns.columns}
        labels = patterns[columns["label"]] if labels is None and "label" in columns else labels
        if tolerances is None and "tolerance" in columns:
            tolerances = [np.nan if value == "auto" else value for value in patterns[columns["tolerance"]]]
        kept = [name for name in patterns.columns if str(name).lower() not in ("label", "tolerance")]
        patterns, names = np.transpose([column_of(patterns, name) for name in kept]), list(map(str, kept))
    try:
        rows = to_reals(patterns)
    except (TypeError, ValueError) as error:
        raise _core.InputError(f"patterns: they must be real numbers: {error}.") from None
    if rows.ndim != 2:
        raise _core.InputError(
            f"patterns: their shape is {rows.shape}, but they need one row for each pattern."
        )
    each = [] if tolerances is None else np.asarray(tolerances, dtype=np.float64).ravel().tolist()
    words, integers = to_labels([] if labels is None else labels)
    return _core.Table(rows, names, words, each, integers)
