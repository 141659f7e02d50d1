from pathlib import Path

import pytest
from conftest import PAPER, refusal, sides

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
        ("bias = 0", "bias = 'p*p'", 5, "not affine"),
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
