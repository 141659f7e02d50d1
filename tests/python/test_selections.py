"""Part of a result stands for the study of that part."""

import tomllib

import numpy as np
import pytest
import xarray as xr
from conftest import EXAMPLES, PAPER

import weightscape as ws

BRIEF = {"run.steps": 300, "run.transient": 100}


def small(name, **more):
    axes = ws.study_of(EXAMPLES / f"{name}.toml")["axis"]
    counts = {f"axis.{i}.count": 7 for i, axis in enumerate(axes) if "count" in axis}
    return ws.map(EXAMPLES / f"{name}.toml", set=BRIEF | counts | more)


@pytest.fixture(scope="module")
def henon():
    return small("henon")


def test_a_cell_is_the_cell_that_was_selected(henon):
    cell = henon.sel(a=1.0, b=0.1, method="nearest")
    listed = henon.sel(a=[1.0], b=[0.1], method="nearest")
    ws.save_study(cell, "cell.toml")
    for source in (cell, listed, "cell.toml", ws.study_of(cell)):
        assert ws.spectrum(source).lyapunov.values.tolist() == cell.lyapunov.values.tolist()
    line = henon.sel(b=float(cell.b))
    assert ws.spectrum(line, at={"a": 1.0}).lyapunov.values.tolist() == cell.lyapunov.values.tolist()


@pytest.mark.parametrize("cut", [{"a": slice(1, 3)}, {"a": [4, 0, 2], "b": 3}])
def test_a_crop_is_computed_and_saved_as_a_crop(henon, cut):
    crop = henon.isel(cut)
    ws.repack(crop, "crop.h5")
    for found in (ws.map(crop), ws.orbit(crop), ws.map("crop.h5")):
        np.testing.assert_array_equal(found.lyapunov, crop.lyapunov)
        np.testing.assert_array_equal(found.a, crop.a)
    assert ws.figure(crop, "lyapunov").axes[0].get_xlabel() == "a"


@pytest.mark.parametrize(
    ("name", "more", "cut"),
    [
        ("ensemble", {"ensemble.samples": 3}, {"sample": 2}),
        ("sobol", {"run.sobol": 4}, {"point": 3}),
        ("henon", {"run.starts": 3}, {"start": 2, "a": 2}),
        ("henon", {"run.continuation": "b"}, {"direction": 1, "a": 2, "b": 3}),
    ],
)
def test_a_sample_point_start_or_direction_is_picked(name, more, cut):
    part = small(name, **more).isel(cut)
    np.testing.assert_array_equal(ws.map(part).lyapunov, part.lyapunov)


@pytest.mark.parametrize("job", [ws.spectrum, ws.map, ws.orbit])
@pytest.mark.parametrize("more", [{"run.starts": 2}, {"run.continuation": "b"}])
def test_a_whole_result_stands_for_its_own_study(job, more):
    whole = job(EXAMPLES / "henon.toml", set=BRIEF | {"axis.a.count": 2, "axis.b.count": 2} | more)
    assert ws.study_of(whole) == tomllib.loads(whole.attrs["study"])


def test_what_no_study_can_stand_for_is_refused(henon):
    along = xr.DataArray([0, 1], dims="path")
    for part, cause in [
        (henon.mean("a"), "no longer has cells along 'a'"),
        (henon.isel(a=1, drop=True), "no longer has cells along 'a'"),
        (henon.isel(a=along, b=along), "no longer has cells along 'a'"),
        (henon.isel(a=slice(1, 3)), "'a' needs one value"),
        (small("henon", **{"run.starts": 3}).isel(start=[1, 2]), "some of the values of 'start'"),
        (small("henon", **{"run.continuation": "b"}).isel(b=[1, 2]), "some of the values of 'b'"),
    ]:
        with pytest.raises(ws.InputError, match=cause):
            ws.spectrum(part)
    bank = ws.store(PAPER, [[-0.8, 0.2], [-0.2, 0.8]])
    for part in (bank.isel(unit=[1]), bank.isel(unit=[0]), bank.isel(unit=1)):
        with pytest.raises(ws.InputError, match="^the Dataset: .*part of a bank"):
            ws.recall(part, [[-0.2, 0.8]])


def test_a_storage_set_needs_every_value_of_its_cells():
    whole = small("paper", **{"run.starts": 2})
    assert ws.storage_set(whole, checks=10).storable_cells > 0
    for part in (whole.isel(start=1), whole.isel(exponent=[2, 1, 0]), whole.mean("start", keep_attrs=True)):
        with pytest.raises(ws.InputError, match="no longer as it was computed"):
            ws.storage_set(part)


def test_a_dataset_cannot_replace_the_file_that_it_came_from():
    bank = ws.store(PAPER, [[-0.8, 0.2]], output="bank.h5").load()
    with pytest.raises(ws.InputError, match="an input"):
        ws.recall(bank, [[-0.8, 0.2]], output="bank.h5", force=True)
    ws.store(bank, [[-0.5, 0.5]], output="bank.h5", force=True)
    with pytest.raises(ws.InputError, match="Load the file again"):
        ws.store(bank, [[-0.2, 0.8]], output="bank.h5", force=True)
    assert ws.info("bank.h5")["units"] == 2


def test_part_of_a_map_of_equations_with_empty_lines_stands_for_its_study():
    network = {"time": "discrete", "equations": "\n# A title\n\nx' = r*x*(1 - x)\n\n\n", "start": {"x": 0.3}}
    whole = ws.orbit(
        {"network": network, "axis": [{"name": "r", "values": [2.5, 3.2]}], "run": {"steps": 300}}
    )
    assert whole.state.sel(r=2.5, neuron="x").values == pytest.approx(0.6)
    assert ws.spectrum(whole.sel(r=3.2)).period == 2
