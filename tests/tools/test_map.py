import math
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from conftest import EXAMPLES, PAPER, assert_same_bits, contents, refusal, run, settings, sides, summary


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_a_map_opens_in_xarray_with_named_axes(engine):
    run("map", PAPER, "-o", "m.h5", *sides(7, 5))
    with xr.open_dataset("m.h5", engine=engine) as data:
        assert data.lyapunov.dims == ("p0", "p1", "exponent")
        assert data.frozen.dims == ("p0", "p1", "drive_level", "conditional_exponent")
        assert data.p0.values.tolist() == np.linspace(-1, 2, 7).tolist()
        assert data.sel(p0=-0.5, p1=0.5).positive_count == 2
        assert (data.attrs["kind"], data.attrs["format_version"]) == ("map", 3)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 12])
@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_cell_alone_equals_the_cell_in_a_map(size, precision):
    weights = np.random.default_rng(size).normal(0, 3, (size, size)).tolist()
    weights[0][-1] = "a + 0.1*c"
    drive, frozen = ([0], [0.5]) if size > 1 else ([], [])
    Path("s.toml").write_text(
        f"network = {{activation = 'sin', weights = {weights}, bias = 'b', drive = {drive}}}\n"
        f"run = {{steps = 500, precision = '{precision}', frozen_drive = {frozen}}}\n"
        "axis = [{name = 'a', from = 0, to = 3, count = 7}, {name = 'b', values = [0.3, 0]},"
        " {name = 'c', from = 1, to = 2, count = 4}]"
    )
    run("map", "s.toml", "-o", "m.h5", "--device", "cpu")
    whole = contents("m.h5")
    for index in [(0, 1, 0), (5, 0, 2)]:
        point = [f"parameters.{name}={float(whole[name][i])!r}" for name, i in zip("abc", index, strict=True)]
        alone = summary("spectrum", "s.toml", *settings(*point))
        assert ["ok", "diverged", "collapsed"].index(alone.pop("status")) == whole["status"][index]
        assert ["stable", "marginal", "chaotic"].index(alone.pop("regime")) == whole["regime"][index]
        del alone["device"]
        assert len(alone) == (11 if size > 1 else 6)
        for name, value in alone.items():
            np.testing.assert_array_equal(np.array(value, dtype=float), whole[name][index], name)


def test_threads_change_nothing_and_a_result_can_run_again():
    run("map", EXAMPLES / "reservoir.toml", "-o", "one.h5", *sides(9, 5), "--threads", 1, "--device", "cpu")
    run("map", "one.h5", "-o", "five.h5", "--threads", 5, "--device", "cpu")
    assert_same_bits("one.h5", "five.h5")
    Path("again.toml").write_text(run("info", "one.h5", "--study").stdout)
    assert "already finished" in run("map", "again.toml", "-o", "one.h5").stderr


def test_no_other_file_is_overwritten_without_force():
    Path("m.h5").write_text("precious")
    assert "--force" in refusal("map", PAPER, "-o", "m.h5", *sides(2, 2), "--restart")
    assert Path("m.h5").read_text() == "precious"
    run("map", PAPER, "-o", "m.h5", *sides(2, 2), "--force")
    assert "axis[1].count (2 there, 3 here)" in refusal("map", PAPER, "-o", "m.h5", *sides(2, 3))
    Path("s.toml").write_text(PAPER.read_text())
    assert "an input" in refusal("map", "s.toml", "-o", "s.toml", "--force")
    assert sorted(path.name for path in Path().iterdir()) == ["m.h5", "s.toml"]


def test_the_examples_show_what_they_claim():
    assert summary("spectrum", EXAMPLES / "henon.toml")["lyapunov"][0] == pytest.approx(0.419, abs=0.02)
    henon = summary("map", EXAMPLES / "henon.toml", "-o", "h.h5", *sides(20, 20))
    assert min(henon["diverged"], henon["chaotic"], henon["ok"] - henon["chaotic"]) > 20
    assert summary("map", EXAMPLES / "pasemann.toml", "-o", "p.h5", *sides(20, 20))["chaotic"] > 10

    run("map", EXAMPLES / "coupled-maps.toml", "-o", "c.h5", *sides(20))
    coupled = contents("c.h5")
    locked = coupled["c"] > 0.52
    np.testing.assert_allclose(
        coupled["conditional"][locked, 0], math.log(2) + np.log(1 - coupled["c"][locked]), atol=5e-3
    )

    run("map", EXAMPLES / "reservoir.toml", "-o", "r.h5", *sides(8, 4))
    largest = contents("r.h5")["lyapunov"][..., 0]
    assert largest[0, 0] == pytest.approx(math.log(0.5), abs=2e-3)
    assert largest[2, -1] < 0 < largest.max()


def test_json_spells_out_what_is_not_finite():
    assert summary("spectrum", EXAMPLES / "henon.toml", *settings("parameters.b=0"))["lyapunov"][1] == "-inf"
    escaped = summary("spectrum", EXAMPLES / "henon.toml", *settings("parameters.a=1.75"))
    assert (escaped["status"], escaped["lyapunov"], escaped["positive_count"]) == (
        "diverged",
        ["nan"] * 2,
        None,
    )


def test_devices_pass_their_self_check_and_a_missing_gpu_is_an_error():
    found = summary("devices")
    assert "cpu:portable" in found["passed_self_check"]
    assert not found["failed_self_check"]
    assert "--device" in refusal("map", PAPER, "-o", "m.h5", "--device", f"cuda:{found['gpus']}")
    assert run("spectrum", PAPER, "--quiet").stderr == ""
    assert not list(Path().iterdir())
    assert "because" in run("map", PAPER, "-o", "m.h5", *sides(2, 2)).stderr
