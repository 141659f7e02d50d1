"""The verdicts on a map's cells, as summaries and files give them."""

from pathlib import Path

import numpy as np
from conftest import EXAMPLES, PAPER, ROOT, contents, run, settings, sides, summary

HENON = EXAMPLES / "henon.toml"


def test_a_summary_counts_each_regime():
    found = summary("map", HENON, *sides(30, 20), *settings("run.steps=300"), "-o", "map.h5")
    values = contents("map.h5")
    counts = np.bincount(values["regime"].ravel(), minlength=256)
    assert [found["stable"], found["marginal"], found["chaotic"]] == counts[:3].tolist()
    assert min(counts[:3]) > 0
    assert "a longer run may settle" in found["note"]
    assert ((values["regime"] == 255) == (values["status"] != 0)).all()


def test_one_network_has_its_regime_by_name():
    assert summary("spectrum", HENON)["regime"] == "chaotic"
    assert summary("spectrum", HENON, *settings("parameters.a=0.9"))["regime"] == "stable"
    assert summary("spectrum", HENON, *settings("parameters.a=3"))["regime"] is None
    assert (
        summary("spectrum", HENON, *settings("run.starts=2", "run.start_spread=0.01"))["regime"]
        == ["chaotic"] * 2
    )


def test_a_map_without_the_dataset_gives_the_same_verdicts():
    whole = summary("map", PAPER, *sides(12, 12), "-o", "map.h5")
    kept = "lyapunov,lyapunov_error,conditional,conditional_error,period"
    part = summary("repack", "map.h5", "-o", "part.h5", "--datasets", kept)
    assert all(part[name] == whole[name] for name in ("stable", "marginal", "chaotic"))
    for name in ("map", "part"):
        run("storage-set", f"{name}.h5", "-o", f"{name}-set.h5", "--checks", 10)
    storable = contents("map-set.h5")["storable"]
    np.testing.assert_array_equal(contents("part-set.h5")["storable"], storable)
    assert storable.any()
    assert (contents("map.h5")["regime"][storable == 1] == 2).all()
    assert summary("info", ROOT / "tests/stored/v1/map.h5")["chaotic"] > 0


def test_a_line_of_fixed_points_is_one_continuum():
    # x' = k (q^2 - 1) x and q' = q + x, in the neurons x, u = q + x and v = q - x:
    # 6 q^2 x = u^3 - v^3 - 2 x^3.
    Path("line.toml").write_text("""
        parameters.k = 1.78
        axis = [{name = "x", from = -1, to = 1, count = 40}, {name = "q", from = -1.5, to = 1.5, count = 40}]
        [network]
        form = "activity"
        activation = "cube"
        weights = [["-k/3", "k/6", "-k/6"], ["-k/3", "k/6", "-k/6"], ["k/3", "-k/6", "k/6"]]
        linear = [["-k", 0, 0], ["1 - k", 0.5, 0.5], ["1 + k", 0.5, 0.5]]
        start = ["x", "q + x", "q - x"]
    """)
    found = summary("map", "line.toml", "-o", "map.h5")
    values = contents("map.h5")
    on_the_line = values["period"] == 1
    assert on_the_line.sum() > 150
    assert (values["regime"][on_the_line] == 1).all()
    (number,) = np.unique(values["attractor"][on_the_line])
    assert number >= 0
    assert values["attractor_is_continuum"][number] == 1
    assert found["continua"] >= 1
    assert found["attractors"] < 5
    starts = settings(
        "parameters={k = 1.78, x = 0, q = 1}", "axis=[]", "run.starts=20", "run.start_spread=0.01"
    )
    one_cell = summary("spectrum", "line.toml", *starts)
    assert (one_cell["attractor_count"], one_cell["continuum_count"]) == (1, 1)
