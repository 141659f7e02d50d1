import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import PAPER, PROGRAM, assert_same_bits, contents, peak_memory, refusal, run, settings, summary

ROWS = np.array([[-0.45, 0.5], [-0.3, 0.5], [-0.9, 0.125]])
QUIET = settings("memory.snr_db=inf")


def write(name, rows, header="p0,p1"):
    np.savetxt(name, rows, delimiter=",", header=header, comments="")
    return name


def test_pattern_files_read_alike_however_they_were_saved():
    run("store", PAPER, write("clean.csv", ROWS), "-o", "clean.h5")
    frame = pd.DataFrame(ROWS, columns=["p0", "p1"])
    frame.to_csv("pandas.csv")
    pd.DataFrame(ROWS).to_csv("unnamed.csv")
    frame[["p1", "p0"]].rename(columns=str.upper).to_csv("swapped.csv", index=False)
    frame.to_csv("excel.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    np.savetxt("numpy.txt", ROWS)
    np.savetxt("headed.txt", ROWS[:, ::-1], header="p1 p0")
    Path("titled.csv").write_text("Patterns of 3 May,\n,\n" + Path("clean.csv").read_text() + ",\n")
    Path("units.csv").write_text(Path("swapped.csv").read_text().replace("\n", "\nvolts,volts\n", 1))
    Path("r.txt").write_text('"p1" "p0"\n' + "".join(f'"{9 - k}" {y} {x}\n' for k, (x, y) in enumerate(ROWS)))
    with h5py.File("data.h5", "w") as file:
        file["group/rows"] = ROWS
    for source in [*Path().glob("*.csv"), *Path().glob("*.txt"), "data.h5:group/rows"]:
        run("store", PAPER, source, "-o", "other.h5", "--force", "--restart")
        assert_same_bits("clean.h5", "other.h5")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("p0,p1\n-0.5,0.5\n-0.5\n-0.4,0.4\n", "t.csv:3: the row has 1 cells"),
        ("p0,p1\n-0.5,0.5\n-0.5,\n", "t.csv:3: the cell in column 'p1' is empty"),
        ("p0,p1\n\nNaN,0.5\n", 't.csv:3: "NaN" in column'),
        ("p0,p1\n-0.5,0.5\n-0.5,1.5\n", "t.csv:3: p1 = 1.5 is outside the storage box, 0 to 1. Add --scale"),
        ("", "the file is empty"),
        ("label,p0,p1\na,-0.1,0.1\nb,-0.2,0.3\nTotal,-0.3,0.4\n", "t.csv:4: this row holds the totals"),
        ("label,p0,p1\na,-0.5,0.5\nMüller,-0.5,0.5\n", "t.csv:3: this is not UTF-8"),
        ("(0.5),(0.3)\n-0.5,0.5\n", 't.csv:1: "(0.5)" in column 1'),
        ("p0,pl\n-0.5,0.5\n", "names some inputs but not p1"),
        ("-0.5,0.5,0.5\n", "3 columns of values, but 2 inputs"),
        ("p0,p1,tolerance\n-0.5,0.5,-1\n", "t.csv:2: a tolerance cannot be negative"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(table, cause):
    Path("t.csv").write_text(table, encoding="cp1252")
    assert cause in refusal("store", PAPER, "t.csv", "-o", "bank.h5")
    assert os.listdir() == ["t.csv"]


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_labels_and_tolerances_are_carried_through_and_a_bank_can_grow(engine):
    Path("a.csv").write_text('Label,p0,p1,tolerance\n"Bär, ""old""",-0.45,0.5,0.04\n=1+1,-0.3,0.5,auto\n')
    run("store", PAPER, "a.csv", "-o", "bank.h5")
    assert "--force" in refusal("store", "bank.h5", write("b.csv", ROWS[2:]), "-o", "bank.h5")
    run("store", "bank.h5", "b.csv", "-o", "bank.h5", "--force")
    with xr.open_dataset("bank.h5", engine=engine) as bank:
        assert bank.label.values.tolist() == ['Bär, "old"', "=1+1", ""]
        assert bank.prototypes.sel(input="p1").values.tolist() == ROWS[:, 1].tolist()
        assert bank.tolerance.values == pytest.approx([0.04, 0.035, 0.025], abs=0.005)
    found = summary("recall", "bank.h5", "a.csv", "-o", "r.h5", "--errors")
    assert (found["winner"], found["right_label"]) == ([0, 1], 2)
    with xr.open_dataset("r.h5", engine=engine) as recall:
        assert recall.errors.dims == ("pattern", "unit")
        assert recall.recalled_label.values.tolist() == recall.label.values.tolist()
    assert summary("recall", "bank.h5", "a.csv", "-o", "r2.h5", *settings("memory.tolerance=0.001"))[
        "fired"
    ] == [0, 0]


@pytest.mark.parametrize("header", ["label,p0,p1\n", "#made,by,hand\nlabel,p0,p1\n", ""])
@pytest.mark.parametrize("last", ["blue", "#0000ff"])
def test_labels_that_start_like_comments_are_read(header, last):
    labels = ["#ff0000", "#ab", "#c", last]
    Path("t.csv").write_text(header + "# a comment\n" + "".join(f"{label},-0.5,0.5\n" for label in labels))
    run("store", PAPER, "t.csv", "-o", "bank.h5")
    assert [label.decode() for label in contents("bank.h5")["label"]] == labels


def test_a_scale_is_kept_with_the_bank():
    run(
        "store",
        PAPER,
        write("d.csv", [[10, 7], [30, 5], [20, 6]], "width,height"),
        "-o",
        "bank.h5",
        "--scale",
        *QUIET,
    )
    assert contents("bank.h5")["prototypes"].tolist() == [[-1, 1], [0, 0], [-0.5, 0.5]]
    found = summary("recall", "bank.h5", write("q.csv", [[20.1, 6], [300, 6]], "width,height"), "-o", "r.h5")
    assert (found["winner"], found["outside"]) == ([2, -1], [0, 1])
    assert "outside the storage box" in found["note"]
    assert "q.csv:3: width is outside the range" in refusal("store", "bank.h5", "q.csv", "-o", "more.h5")


def test_an_empty_bank_recognises_nothing_and_says_so():
    Path("none.csv").write_text("p0,p1\n")
    assert summary("store", PAPER, "none.csv", "-o", "bank.h5")["units"] == 0
    found = summary("recall", "bank.h5", write("p.csv", ROWS), "-o", "r.h5", "--errors")
    assert found["winner"] == [-1] * 3
    assert "the bank is empty" in found["note"]


def test_a_trace_gives_the_errors_and_threads_change_nothing():
    run("store", PAPER, "-o", "bank.h5", *settings("memory.lattice=[2, 3]"))
    assert contents("bank.h5")["prototypes"][1].tolist() == [-0.75, 0.5]
    patterns = write("p.csv", np.random.default_rng(0).random((700, 2)) - [1, 0])
    for mode in ([], ["--continuous"]):
        for threads in (1, 3):
            run(
                "recall",
                "bank.h5",
                patterns,
                "-o",
                f"{threads}.h5",
                "--errors",
                "--trace",
                "--force",
                "--threads",
                threads,
                *mode,
            )
        assert_same_bits("1.h5", "3.h5")
        recall = contents("1.h5")
        np.testing.assert_allclose(
            np.sqrt(recall["trace"][..., 32:].mean(axis=-1)), recall["errors"], rtol=1e-12
        )
    for result in ("bank.h5", "1.h5"):
        assert summary("plot", result, "-o", "f.png", "--force")["datasets"]


@pytest.mark.unsanitized
def test_ten_million_units_recall_in_under_a_gigabyte():
    run("store", PAPER, "-o", "bank.h5", *settings("memory.lattice=[4000, 2500]"), *QUIET)
    rows = [[-1 + 2000.5 / 4000, 1250.5 / 2500]] * 2
    job = subprocess.Popen(
        [PROGRAM, "recall", "bank.h5", write("p.csv", rows), "-o", "r.h5", "--device", "cpu"]
    )
    assert peak_memory(job) < 1e9
    assert contents("r.h5")["winner"].tolist() == [2000 * 2500 + 1250] * 2
    Path("bank.h5").unlink()
