"""What a bank keeps: its units, their tolerances and labels, and the names of its data's columns."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import PAPER, PROGRAM, assert_same_bits, contents, refusal, run, settings, summary

FAULTS = PROGRAM.parents[1] / "tests/libfaults.so"
QUIET = settings("memory.snr_db=inf")
SIZES = "width,height\n10,30\n30,10\n20,20\n"


def write(name, text):
    Path(name).write_text(text)
    return name


def winners(*arguments):
    return summary("recall", "bank.h5", *arguments, "-o", "r.h5", "--force")["winner"]


@pytest.mark.parametrize("command", ["store", "learn"])
def test_a_bank_finds_its_columns_by_their_names(command):
    run(command, PAPER, write("sizes.csv", SIZES), "-o", "bank.h5", "--scale", *QUIET)
    assert winners(write("t.csv", "Height,id,width\n30,7,10\n10,8,30\n")) == [0, 1]
    assert contents("bank.h5")["column"].tolist() == [b"width", b"height"]
    assert winners(write("t.csv", "10,30\n30,10\n")) == [0, 1]
    assert winners(write("t.csv", "p1,p0\n30,10\n10,30\n")) == [0, 1]
    message = refusal("recall", "bank.h5", write("t.csv", "h,w\n30,10\n10,30\n"), "-o", "x.h5")
    assert "stored from the columns width, height, and these are h, w" in message
    assert winners("t.csv", "--columns", "w,h") == [0, 1]
    run(command, "bank.h5", write("t.csv", "height,width\n12,11\n"), "-o", "bank.h5", "--force")
    assert contents("bank.h5")["prototypes"][3] == pytest.approx([-0.95, 0.1], abs=0.02)


def test_columns_can_be_chosen():
    run("store", PAPER, write("sizes.csv", SIZES), "-o", "clean.h5", "--scale")
    write("t.csv", "id,height,note,width\n1,30,a,10\n2,10,b,30\n3,20,c,20\n")
    with h5py.File("t.h5", "w") as file:
        file["rows"] = [[1, 30, 10], [2, 10, 30], [3, 20, 20]]
    for source, choice in [("t.csv", "width, Height"), ("t.csv", "4,2"), ("t.h5:rows", "3,2")]:
        assert "--columns" in refusal("store", PAPER, source, "-o", "x.h5")
        assert "--columns" in run("store", PAPER, source, "-o", "wide.h5", "--scale", "--force").stderr
        run("store", PAPER, source, "-o", "bank.h5", "--scale", "--columns", choice, "--force")
        assert contents("bank.h5")["prototypes"].tolist() == contents("clean.h5")["prototypes"].tolist()
    for choice, cause in [
        ("widht,height", "Did you mean 'width'?"),
        ("width", "one for each of the 2 inputs"),
        ("width,width", "named twice"),
        ("0,1", "no column '0'"),
    ]:
        assert cause in refusal("store", PAPER, "t.csv", "-o", "x.h5", "--columns", choice)


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
@pytest.mark.parametrize(
    ("labels", "recalled"),
    [
        (["Müller", "b"], ["b", "", "Müller"]),
        (["-1", "7"], [7, np.nan, -1]),
        (["007", "7"], ["7", "", "007"]),
    ],
)
def test_a_recall_holds_the_winners_label_and_none_where_no_unit_fires(engine, labels, recalled):
    table = write("t.csv", f"label,p0,p1\n{labels[0]},-0.8,0.2\n{labels[1]},-0.2,0.8\n")
    run("store", PAPER, table, "-o", "bank.h5", *QUIET)
    command = ["recall", "bank.h5", write("p.csv", "p0,p1\n-0.2,0.8\n-0.5,0.5\n-0.8,0.2\n")]
    run(*command, "-o", "r.h5")
    with xr.open_dataset("r.h5", engine=engine) as recall:
        np.testing.assert_equal(recall.recalled_label.values.tolist(), recalled)
        assert recall.unit_label.values.tolist() == [recalled[2], recalled[0]]
    for part in range(2):
        run(*command, "--shard", f"{part}/2", "-o", f"{part}.h5")
    run("merge", "0.h5", "1.h5", "--compress", "-o", "whole.h5")
    assert_same_bits("whole.h5", "r.h5")


def test_integer_labels_stay_so_until_a_word_joins_them():
    run("store", PAPER, write("t.csv", "label,p0,p1\n3,-0.8,0.2\n"), "-o", "bank.h5", *QUIET)
    assert contents("bank.h5")["label"].tolist() == [3]
    assert summary("recall", "bank.h5", "t.csv", "-o", "r.h5", "--trace")["right_label"] == 1
    run("plot", "r.h5", "-o", "r.svg")
    run("store", "bank.h5", write("t.csv", "p0,p1\n-0.5,0.5\n"), "-o", "bank.h5", "--force")
    np.testing.assert_equal(xr.load_dataset("bank.h5").label.values, [3, np.nan])
    run("store", "bank.h5", write("t.csv", "label,p0,p1\nx,-0.2,0.8\n"), "-o", "bank.h5", "--force")
    assert contents("bank.h5")["label"].tolist() == [b"3", b"", b"x"]


@pytest.mark.parametrize("command", ["store", "learn"])
def test_a_new_tolerance_is_for_new_units_only(command):
    run("store", PAPER, write("t.csv", "p0,p1,tolerance\n-0.8,0.2,0.03\n-0.2,0.2,0.04\n"), "-o", "bank.h5")
    more = write("more.csv", "p0,p1\n-0.3,0.9\n")
    run(command, "bank.h5", more, "-o", "bank.h5", "--force", *settings("memory.tolerance=0.06"))
    assert contents("bank.h5")["tolerance"].tolist() == [0.03, 0.04, 0.06]


@pytest.mark.parametrize("command", ["store", "learn"])
@pytest.mark.parametrize(
    "fault",
    [None, *(pytest.param(f"FAULT_{kind}_LOCKS", marks=pytest.mark.unsanitized) for kind in ("NO", "LOCAL"))],
)
def test_of_two_jobs_that_add_to_a_bank_at_once_one_is_refused(command, fault):
    run("store", PAPER, write("t.csv", "label,p0,p1\nold,-0.8,0.2\n"), "-o", "bank.h5")
    environment = os.environ | ({"LD_PRELOAD": str(FAULTS), fault: "1"} if fault else {})

    def add(table):
        arguments = [PROGRAM, command, "bank.h5", table, "-o", "bank.h5", "--force"]
        return subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, text=True)

    os.mkfifo("slow.csv")
    jobs = {"slow": add("slow.csv")}
    with open("slow.csv", "w") as pipe:  # which opens once that job has read the bank
        jobs["quick"] = add(write("quick.csv", "label,p0,p1\nquick,-0.2,0.2\n"))
        jobs["quick"].wait(60)
        pipe.write("label,p0,p1\nslow,-0.3,0.9\n")
    messages = "".join(job.communicate(timeout=60)[1] for job in jobs.values())
    added = [name.encode() for name, job in jobs.items() if job.returncode == 0]
    assert contents("bank.h5")["label"].tolist() == [b"old", *added]
    assert len(added) == 1
    assert "another job" in messages


def test_the_advice_for_a_bank_that_cannot_take_a_pattern_can_be_followed():
    run("store", PAPER, write("t.csv", "p0,p1\n-0.8,0.2\n"), "-o", "bank.h5")
    assert "start a new one" in refusal("store", "bank.h5", write("sizes.csv", SIZES), "-o", "x.h5")
    with h5py.File("bank.h5", "r+") as file:
        file["prototypes"][0, 0] = -0.7
    assert "write its study out" in refusal("recall", "bank.h5", "t.csv", "-o", "x.h5")
    run("study", "bank.h5", "-o", "study.toml")
    run("store", "study.toml", "bank.h5:prototypes", "-o", "again.h5")
    assert contents("again.h5")["prototypes"].tolist() == [[-0.7, 0.2]]
