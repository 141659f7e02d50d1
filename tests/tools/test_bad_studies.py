from pathlib import Path

import numpy as np
import pytest
from conftest import PAPER, contents, refusal, run, settings, sides, summary

STUDY = """\
[network]
activation = "tanh"
weights = [[1, "p"],
           [2, 3]]
bias = 0
[[axis]]
name = "p"
from = 0
to = 1
count = 5
[run]
steps = 100
"""
MORE_AXES = "".join(f"[[axis]]\nname = 'q{i}'\nvalues = [1]\n" for i in range(8))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("bias = 0", "bais = 0", 5, "unknown key 'bais'. Did you mean 'bias'?"),
        ("[run]", "[runs]", 11, "Did you mean 'run'?"),
        ("bias = 0", "bias = ", 5, "not valid TOML"),
        ("bias = 0", "bias = [1, 2, 3]", 5, "3 values, but the network has 2"),
        ("bias = 0", "bias = nan", 5, "not a finite number"),
        ("bias = 0", "bias = true", 5, "not a finite number"),
        ("bias = 0", "bias = 'absent.csv'", 5, "no file 'absent.csv'"),
        ("bias = 0", "bias = '2p'", 5, "write 2*p"),
        ("bias = 0", "bias = 'pp'", 5, "'pp' is not a parameter"),
        ("bias = 0", "drive = [2]", 5, "no neuron 2"),
        ("bias = 0", "drive = [0, 1]", 5, "no response"),
        ("bias = 0", "form = 'rates'", 5, "Did you mean 'rate'?"),
        ("bias = 0", "linear = [[1, 2, 3], [4, 5, 6]]", 5, "2 x 3"),
        ('"tanh"', '"tahn"', 2, "Did you mean 'tanh'?"),
        ('activation = "tanh"', "", 1, "'activation' is missing"),
        ("[2, 3]", "[2]", 4, "this row has 1 values"),
        ("[2, 3]", "[2, 3], [4, 5]", 3, "must be square"),
        ("[2, 3]", ", ".join(["[2, 3]"] * 256), 3, "at most 256 neurons"),
        ('1, "p"', "1, 0", 6, "nothing in the network depends on 'p'"),
        ("[[axis]]", "[axis]", 6, "double brackets"),
        ("count = 5", "count = 0", 10, "out of range"),
        ("count = 5", "count = 2.5", 10, "not a whole number"),
        ("count = 5", "count = 2e12", 10, "out of range"),
        ("count = 5", "", 6, "'count' is missing"),
        ("count = 5", "values = [1]", 10, "either values"),
        ("[run]", MORE_AXES + "[run]", 32, "at most 8 axes"),
        ("[run]", "[[axis]]\nname = 'p'\nvalues = [1]\n[run]", 11, "already an axis"),
        ('"p"', '"period"', 6, "names a dataset"),
        ("steps = 100", "steps = 0", 12, "out of range"),
        ("steps = 100", "steps = '100'", 12, "Remove the quotes"),
        ("steps = 100", "precision = 'half'", 12, "double, single"),
        ("steps = 100", "exponents = 3", 12, "from 1 to 2"),
        ("steps = 100", "frozen_drive = [0]", 12, "no drive"),
        ("steps = 100", "escape = -1", 12, "above 0"),
        ("steps = 100", "[input]\nweights = [1, 2, 3]", 13, "3 rows"),
        ("steps = 100", "[input]\nweights = 1\nsignal = [1, 2]", 14, "it has 2 steps"),
        ("steps = 100", "[memory]\ninputs = ['p']\nlow = 1\nhigh = 0", 15, "not above"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, cause):
    Path("s.toml").write_text(STUDY.replace(old, new))
    message = refusal("map", "s.toml", "-o", "m.h5")
    assert f"s.toml:{line}:" in message
    assert cause in message
    assert [path.name for path in Path().iterdir()] == ["s.toml"]


def test_limits_are_refused_before_anything_is_written():
    assert "the limit is 2^40" in refusal("map", PAPER, "-o", "m.h5", *sides(2**21, 2**21))
    assert "the disk has" in refusal("map", PAPER, "-o", "m.h5", *sides(2**20, 2**20))
    assert "cannot write in the folder" in refusal("map", PAPER, "-o", "absent/m.h5")
    assert not list(Path().iterdir())
    Path("s.toml").write_text(STUDY + "#" * 2**24)
    assert "16 MiB" in refusal("spectrum", "s.toml")


def test_a_parameter_without_a_value_and_a_mistyped_command():
    Path("s.toml").write_text(STUDY)
    assert "s.toml:3: parameter 'p' needs one value" in refusal("spectrum", "s.toml")
    assert "Did you mean 'spectrum'?" in refusal("spectra", "s.toml")
    assert "--output is required" in refusal("map", "s.toml")


LONG_KEY = ".".join(["a"] * 200000)


@pytest.mark.parametrize(
    "text",
    [
        "{key} = 1",
        "[{key}]",
        "x = {{{key} = 1}}",
        "x = ['#', \"\\\"\", '''a'''', {{{key} = 1}}]",
        'x = """\n#"" """\n"q".{key} = 1',
    ],
)
def test_a_key_of_very_many_parts_is_refused(text):
    Path("s.toml").write_text(text.format(key=LONG_KEY))
    assert "a key has at most 32 parts" in refusal("spectrum", "s.toml")


def test_only_keys_are_held_to_that_limit():
    for setting in (f"{LONG_KEY[:120001]}=1", f"run={{{LONG_KEY[:120001]}=1}}"):
        assert "a key has at most 32 parts" in refusal("spectrum", PAPER, *settings(setting))
    dots = "." * 40
    Path("s.toml").write_text(STUDY.replace('1, "p"', f"1, '{'+'.join(['0.0'] * 40)}+p'") + f"# it's {dots}")
    assert summary("map", "s.toml", "-o", "m.h5")["cells"] == 5


def test_the_study_of_a_result_runs_however_long_its_signal():
    # Tiny numbers are the longest, so fewer of them fill 16 MiB.
    samples = np.random.default_rng(0).normal(size=(3000, 256)) * 1e-100
    np.savetxt("signal.csv", samples, delimiter=",")
    Path("s.toml").write_text(
        f"[network]\nactivation = 'tanh'\nweights = 0.5\n[input]\nweights = [{[1e99] * 256}]\n"
        "signal = 'signal.csv'\n[run]\nsteps = 2000"
    )
    run("map", "s.toml", "-o", "first.h5")
    run("study", "first.h5", "-o", "again.toml")
    assert Path("again.toml").stat().st_size > 2**24
    assert summary("spectrum", "again.toml")["lyapunov"] == contents("first.h5")["lyapunov"] < np.log(0.5)


def weights_in(table):
    Path("w.txt").write_text(table)
    Path("s.toml").write_text(STUDY.replace('[[1, "p"],\n           [2, 3]]', "'w.txt'\ngain = 'p'"))
    return "s.toml"


@pytest.mark.parametrize("cell", ["(1.25)", "1/2/2024", "2024-01-02", "1-2"])
def test_a_weight_in_a_spreadsheets_format_is_not_taken_for_arithmetic(cell):
    assert f'w.txt:2: "{cell}" in column 1' in refusal("study", weights_in(f"1,2\n{cell},4\n"))


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ('"V1" "V2"\n"1" 0.5 2\n"2" 3 4\n', "[0.5, 2],\n  [3, 4]"),
        ("a\tb\na\t0.5\t2\nb\t3\t4\n", "[0.5, 2],\n  [3, 4]"),
        ("Weights\n0.5 2\n3 4\n", "[0.5, 2],\n  [3, 4]"),
        ("1-p,2*p\n1/4,(1+p)\n", '["1 - p", "2*p"],\n  [0.25, "1 + p"]'),
    ],
)
def test_weights_are_read_as_r_saves_them_or_as_formulas(table, rows):
    assert rows in run("study", weights_in(table)).stdout


@pytest.mark.parametrize("output", ["w.txt", "link.txt", "hard.txt"])
def test_no_output_replaces_a_table_that_the_study_reads(output):
    study = weights_in("1,2\n3,4\n")
    Path("link.txt").symlink_to("w.txt")
    Path("hard.txt").hardlink_to("w.txt")
    Path("bias.csv").write_text("0.3,0.42,0.03\n")
    run("map", PAPER, *sides(2, 2), "-o", "m.h5")
    for command in ("map", "orbit", "spectrum", "study", "capacity", "design"):
        assert "an input of the job" in refusal(command, study, "-o", output, "--force")
    for command in (
        ["store", PAPER, "-o"],
        ["storage-set", "m.h5", "-o"],
        ["storage-set", "m.h5", "--study"],
    ):
        message = refusal(*command, "bias.csv", "--force", *settings("network.bias=bias.csv"))
        assert "an input of the job" in message
    assert "an input" in refusal("store", "m.h5", *settings("memory.lattice=2"), "-o", "m.h5", "--force")
    assert Path(output).read_text() == "1,2\n3,4\n"
