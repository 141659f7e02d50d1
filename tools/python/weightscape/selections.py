"""What a Dataset stands for once part of it has been selected. Its attributes are still the whole's."""

import tomllib
from typing import Any

import numpy as np
import tomli_w
import xarray as xr

from weightscape import _core
from weightscape._core import InputError

NUMBERED = ("point", "sample", "start", "direction")
UNITS = ("paper", "filter")  # by their coordinates
# In a written study. They may be very large, and no selection touches them.
ARRAY_TABLES = ("[network]", "[input]")


def selected(result: xr.Dataset, dim: str) -> xr.Variable:
    """The one value that is left of a dimension, or the several that are left along it."""
    if dim not in result.coords or result[dim].dims not in ((), (dim,)) or result[dim].size == 0:
        raise InputError(
            f"this Dataset no longer has cells along '{dim}', so it stands for no study. Select with sel or "
            "isel, without drop=True, or take the whole's study with weightscape.study_of(whole)."
        )
    return result[dim].variable


def refuse_several(dim: str) -> InputError:
    return InputError(f"a study cannot stand for some of the values of '{dim}'. Select one, or keep all.")


def is_whole(axis: dict[str, Any], kept: Any) -> bool:
    if "values" in axis:
        return np.array_equal(kept, [UNITS.index(one) if one in UNITS else one for one in axis["values"]])
    ends = axis["from"], axis["to"], axis["count"]
    if axis.get("scale") != "log":
        return np.array_equal(kept, np.linspace(*ends))
    return kept.shape == ends[2:] and np.allclose(kept, np.geomspace(*ends), rtol=1e-13, atol=0)


def narrow_axis(study: dict[str, Any], axis: dict[str, Any], kept: xr.Variable) -> None:
    name, values = axis["name"], np.atleast_1d(kept.values).tolist()
    position = study["axis"].index(axis)
    study["axis"][position] = {
        "name": name,
        "values": [UNITS[int(value)] for value in values] if name == "memory.unit" else values,
        "scale": axis.get("scale", "linear"),
    }
    if name.startswith("memory."):
        return
    # `spectrum` goes by the parameters, which must not lead it out of the selection.
    parameters = study.setdefault("parameters", {})
    if len(values) == 1:
        parameters[name] = values[0]
    elif not min(values) <= parameters.get(name, np.nan) <= max(values):
        parameters.pop(name, None)
    if kept.ndim == 0:
        del study["axis"][position]


def narrow_axes(result: xr.Dataset, study: dict[str, Any]) -> dict[str, float]:
    """Returns the pick along a continuation, whose cells depend on those before them."""
    picks = {}
    for axis in list(study.get("axis", [])):
        name = axis["name"]
        if name not in result.attrs["item_dimensions"].split():
            continue
        kept = selected(result, name)
        if is_whole(axis, kept.values):
            continue
        if name != study["run"].get("continuation"):
            narrow_axis(study, axis, kept)
        elif kept.size == 1:
            picks[name] = kept.values.item()
        else:
            raise refuse_several(name)
    return picks


def numbered_picks(result: xr.Dataset, study: dict[str, Any]) -> dict[str, float]:
    run, dims = study["run"], result.attrs["item_dimensions"].split()
    counts = (
        run.get("sobol", max(map(len, run.get("points", {}).values()), default=0)),
        study.get("ensemble", {}).get("samples", 0),
        run.get("starts", 0),
        2 * (run.get("continuation") in dims),
    )
    picks = {}
    for dim, count in zip(NUMBERED, counts, strict=True):
        # Some datasets lie along no start or direction, and some kinds of result along none of these.
        expected = dim in dims or (
            dim in ("start", "direction") and (dim in result.coords or "lyapunov" in result)
        )
        if not count or not expected:
            continue
        kept = selected(result, dim)
        if kept.size == 1 and (count > 1 or kept.ndim == 0):
            picks[dim] = kept.values.item()
        elif len(set(kept.values)) != count:
            raise refuse_several(dim)
    return picks


def selected_study(result: xr.Dataset) -> str:
    """The study that computes these cells and no others, as TOML."""
    if "study" not in result.attrs:
        raise InputError("this Dataset is not a weightscape result: it has no attribute 'study'.")
    whole = str(result.attrs["study"])
    if "shard_count" in result.attrs or result.attrs.get("kind") in ("bank", "recall", "design"):
        return whole
    result = result.assign_attrs(item_dimensions=result.attrs.get("item_dimensions", ""))
    tables = whole.split("\n\n")
    arrays = [table for table in tables if table.startswith(ARRAY_TABLES)]
    rest = "\n\n".join(table for table in tables if not table.startswith(ARRAY_TABLES))
    study = tomllib.loads(rest)
    picks = narrow_axes(result, study) | numbered_picks(result, study)
    if not picks and study == tomllib.loads(rest):
        return whole

    from weightscape.calls import Call

    return Call({"at": picks}).with_toml("\n\n".join([tomli_w.dumps(study), *arrays])).run(_core.study)


def as_result(selection: xr.Dataset) -> xr.Dataset:
    """With the attributes that it would have if just these cells had been computed."""
    study = selected_study(selection)
    if study == selection.attrs["study"]:
        return selection
    pinned = [name for name, values in selection.coords.items() if values.ndim == 0]
    dims = [dim for dim in selection.attrs.get("item_dimensions", "").split() if dim not in pinned]
    return selection.drop_vars(pinned).assign_attrs(study=study, item_dimensions=" ".join(dims))
