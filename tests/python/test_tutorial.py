import re
from pathlib import Path

from conftest import ROOT


def test_the_tutorial_runs_and_what_it_says_holds():
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S):
        exec(block, names)
    assert names["one"].lyapunov[0] > 0 > names["one"].conditional[0]
    assert Path("map.png").stat().st_size > 10000
    assert names["storage"].box_share > 0.9
    assert list(names["recalled"].winner) == [2, 0, 1]
    assert list(names["recalled"].recalled_label) == ["c", "a", "b"]
    assert names["held"].measured_capacity > 50
