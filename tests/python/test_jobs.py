"""The Python interface, against the command line."""

import os
import signal
import tempfile
import threading
import tomllib

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import EXAMPLES, PAPER, refusal, run, settings, summary

import weightscape as ws

SMALL = {"axis.0.count": 24, "axis.1.count": 20, "run.steps": 600}
PROTOTYPES = np.array([[-0.45, 0.5], [-0.3, 0.5], [-0.8, 0.9]])


def flags(values):
    return settings(*(f"{key}={value}" for key, value in values.items()))


def assert_like_file(dataset, *command):
    run(*command, "-o", "command.h5", "--force")
    expected = ws.load("command.h5")
    xr.testing.assert_identical(dataset, expected)
    assert {name: data.dtype.kind for name, data in dataset.items()} == {
        name: data.dtype.kind for name, data in expected.items()
    }


def test_every_job_gives_what_the_command_line_writes():
    assert_like_file(ws.spectrum(PAPER, window=40), "spectrum", PAPER, "--window", 40)
    assert_like_file(
        ws.orbit(PAPER, at={"p1": 0.5}, set=SMALL), "orbit", PAPER, "--at", "p1=0.5", *flags(SMALL)
    )
    quick = {"memory.trials": 500}
    assert_like_file(ws.capacity(PAPER, set=quick), "capacity", PAPER, *flags(quick))
    found = ws.map(PAPER, set=SMALL)
    assert_like_file(found, "map", PAPER, *flags(SMALL))
    os.rename("command.h5", "map.h5")
    storage = ws.storage_set(found, checks=50, min_share=0.9)
    assert_like_file(
        storage, "storage-set", "map.h5", "--checks", 50, "--min-share", 0.9, "--study", "box.toml"
    )
    assert ws.boxed_study(storage) == ws.study_of("box.toml")

    pd.DataFrame(PROTOTYPES, columns=["p0", "p1"]).assign(label=["a", "é", "c"]).to_csv(
        "patterns.csv", index=False
    )
    assert_like_file(
        ws.learn(PAPER, PROTOTYPES, labels="aéc", epochs=2), "learn", PAPER, "patterns.csv", "--epochs", 2
    )
    bank = ws.store(PAPER, PROTOTYPES, labels=["a", "é", "c"])
    assert_like_file(bank, "store", PAPER, "patterns.csv")
    os.rename("command.h5", "bank.h5")
    reordered = pd.read_csv("patterns.csv")[["label", "p1", "p0"]]
    assert_like_file(ws.recall(bank, reordered, errors=True), "recall", "bank.h5", "patterns.csv", "--errors")


def test_a_dict_with_arrays_is_the_study_that_its_file_is():
    study = tomllib.loads((EXAMPLES / "reservoir.toml").read_text())
    study["network"]["weights"] = np.loadtxt(EXAMPLES / "reservoir/weights.csv", delimiter=",")
    study["input"]["weights"] = EXAMPLES / "reservoir/input-weights.csv"
    study["run"]["seed"] = np.int64(study["run"].get("seed", 0))
    assert (
        ws.spectrum(study).lyapunov.values.tolist()
        == summary("spectrum", EXAMPLES / "reservoir.toml")["lyapunov"]
    )
    ws.save_study(study, "saved.toml")
    assert ws.study_of("saved.toml") == ws.study_of(study)
    with pytest.raises(FileExistsError):
        ws.save_study(study, "saved.toml")


def test_labels_keep_their_type_and_dataframes_their_columns():
    sizes = pd.DataFrame({"id": list("xyz"), "width": [10, 30, 20], "height": [30, 10, 20]})
    quiet = {"memory.snr_db": "inf"}
    for labels, missing in [([-1, 5, 7], np.nan), (["1", "é", "3"], ""), (["1", "2", "3"], "")]:
        bank = ws.store(PAPER, sizes, labels=labels, columns=["width", "height"], scale=True, set=quiet)
        assert bank.label.values.tolist() == labels
        found = ws.recall(bank, sizes[["height", "id", "width"]])
        assert list(map(repr, found.recalled_label.values.tolist())) == list(map(repr, labels))
        found = ws.recall(bank, [[10, 30], [12, 12]])
        np.testing.assert_equal(found.recalled_label.values.tolist(), [labels[0], missing])
        xr.testing.assert_equal(ws.repack(found, "saved.h5", force=True), found)
    gaps = ws.store(PAPER, PROTOTYPES, labels=pd.Series([4, None, 6]), set=quiet)
    np.testing.assert_equal(ws.recall(gaps, PROTOTYPES).recalled_label.values, [4, np.nan, 6])


def test_design_returns_a_study_for_the_other_jobs():
    better = ws.design(PAPER, rounds=1, activations=["tent"], set={"memory.trials": 300})
    assert ws.store(better).sizes["unit"] == better.measured_capacity == better.lattice.prod()


def test_shards_and_datasets_reach_files_that_the_command_line_reads():
    for part in range(2):
        ws.map(PAPER, set=SMALL, shard=(part, 2), output=f"{part}.h5")
    whole = ws.map(PAPER, set=SMALL)
    xr.testing.assert_equal(ws.merge(["0.h5", "1.h5"], "merged.h5"), whole)
    xr.testing.assert_equal(ws.repack(whole, "saved.h5"), whole)
    assert summary("info", "saved.h5")["chaotic"] == ws.info(whole)["chaotic"] > 0
    assert ws.devices()["passed_self_check"]


def test_errors_are_the_command_lines_with_keywords_for_flags():
    with pytest.raises(ws.InputError) as raised:
        ws.map(PAPER, set={"run.step": 5})
    cause = ": run: unknown key 'step'. Did you mean 'steps'?"
    assert str(raised.value) == "set={'run.step': 5}" + cause
    assert refusal("map", PAPER, "--set", "run.step=5", "-o", "x.h5").endswith(f" --set run.step=5{cause}\n")


def test_jobs_without_an_output_write_no_file(monkeypatch):
    missing = os.path.abspath("missing")
    monkeypatch.setenv("TMPDIR", missing)
    monkeypatch.setattr(tempfile, "tempdir", missing)
    found = ws.map(PAPER, set=SMALL)
    assert ws.storage_set(found, checks=10).storable_cells > 0
    assert ws.info(found)["cells"] == 480
    bank = ws.learn(ws.store(PAPER, PROTOTYPES[:2]), PROTOTYPES)
    assert ws.recall(bank, PROTOTYPES).best_unit.values.tolist() == [0, 1, 2]
    with pytest.raises(ws.Stopped, match="^stopped early$"):
        ws.design(PAPER, time_limit=0.05)
    assert os.listdir() == []


def test_a_dataset_is_saved_with_its_missing_counts_and_added_variables():
    found = ws.map(PAPER, set=SMALL | {"run.exponents": 1})
    assert found.positive_count.isnull().any()
    found["chosen"] = found.lyapunov.isel(exponent=0, drop=True).astype(np.float32)
    found.period.values[0, 0] = 0.5  # which no integer can hold
    saved = ws.repack(found, "saved.h5")
    xr.testing.assert_equal(saved, found)
    assert saved.positive_count.encoding["dtype"] == np.int16


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ws.map(PAPER, thread=2), "Did you mean 'threads'"),
        (lambda: ws.map(PAPER, threads=0), "whole number"),
        (lambda: ws.map(PAPER, set={"axis.0.count": 10**6, "axis.1.count": 10**6}), "Give it an output"),
        (lambda: ws.map(PAPER, shard=(0, 2)), "needs an output"),
        (lambda: ws.map(PAPER, force="no"), "force='no': it must be True or False"),
        (lambda: ws.map(PAPER, at={"p0": "left"}), "at={'p0': left}: it must be a number"),
        (lambda: ws.map(PAPER, shard=(2, 2), output="x.h5"), "counts from 0"),
        (lambda: ws.store(PAPER, [[5, 5]]), "Add scale=True"),
        (lambda: ws.storage_set(ws.map(PAPER, set=SMALL), min_share=2), "min_share=2"),
        (lambda: ws.storage_set(ws.map(PAPER, set=SMALL).transpose("p1", "p0", ...)), "in that order"),
        (lambda: ws.map(3), "not a int"),
        (
            lambda: ws.spectrum({"network": {"activation": "tanh", "weights": np.eye(2) * 1j}}),
            "network.weights",
        ),
        (lambda: ws.spectrum({"network": {"activation": "tanh", "weights": np.ones((2, 3))}}), "square"),
        (lambda: ws.store(PAPER, [[-0.5, np.nan]]), "row 0"),
        (lambda: ws.store(PAPER, [-0.5, 0.5]), "one row for each"),
        (lambda: ws.store(PAPER, np.zeros((2, 3))), "3 columns"),
        (lambda: ws.store(PAPER, PROTOTYPES, labels=["a"]), "1 labels"),
        (lambda: ws.store(PAPER, PROTOTYPES, labels=["a", "b\0", "c"]), "zero byte"),
        (lambda: ws.store(PAPER, pd.DataFrame({"p0": [-0.5, "x"], "p1": 0.5})), "row 1: .* column 'p0'"),
        (lambda: ws.storage_set(ws.map(PAPER, set=SMALL).sortby("p0", ascending=False)), "whole map"),
        (lambda: ws.recall(ws.store(PAPER, PROTOTYPES).isel(unit=[1, 0]), PROTOTYPES), "edited"),
    ],
)
def test_bad_calls_name_their_cause(call, cause):
    with pytest.raises(ws.InputError, match=cause):
        call()


def test_ctrl_c_stops_a_job_while_python_runs_on_and_the_same_call_resumes_it():
    long = {"axis.0.count": 400, "axis.1.count": 400, "run.frozen_drive": []}
    begun, shown = threading.Event(), []

    def progress(done, total, unit):
        shown.append((total, unit))
        if done > 0.05 * total:
            begun.set()

    def interrupt():  # which could not run if the job held the interpreter
        begun.wait(60)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        ws.map(PAPER, set=long, output="map.h5", progress=progress, threads=1)
    assert shown[0] == (160000, "cells")
    assert 0 < ws.info("map.h5")["pending"] < 160000
    with pytest.raises(ws.Stopped, match="Run the same job again"):
        ws.map(PAPER, set=long, output="map.h5", time_limit=0.01)
    assert (ws.map(PAPER, set=long, output="map.h5").status != 255).all()


def test_a_bar_shows_the_progress_of_a_long_job(capsys):
    with pytest.raises(ws.Stopped):
        ws.map(PAPER, set={"run.steps": 100000}, time_limit=1.5)
    assert "cells" in capsys.readouterr().err


def test_figures_are_drawn_from_datasets():
    figure = ws.figure(ws.map(PAPER, set=SMALL), "lyapunov", {"p1": 0.5})
    assert len(figure.axes[0].lines) > 2
    assert figure._repr_png_().startswith(b"\x89PNG")
