"""The figure of a flow's map over two axes: its Lyapunov chart, and its isospike diagram."""

from dataclasses import replace

import numpy as np

from weightscape.plot.classes import as_coloured, is_cycle
from weightscape.plot.datasets import heat_maps
from weightscape.plot.result import Result, Slab
from weightscape.plot.sheet import Sheet

FLOW_DATASETS = ("lyapunov", "regime", "period", "kaplan_yorke")


def lyapunov_chart(exponents: list[Slab]) -> Slab:
    """The largest exponent, but on a limit cycle the second, since the largest is zero on every one."""
    largest, origin = exponents[0], exponents[0].origin
    if len(exponents) == 1 or origin is None:
        return largest
    return replace(
        largest,
        label="largest non-zero Lyapunov exponent",
        values=np.where(is_cycle(origin), *(as_coloured(slab).values for slab in exponents[::-1])),
        fixed={dim: value for dim, value in largest.fixed.items() if dim != "exponent"},
        origin=None,
    )


def flow_sheet(result: Result, fixed: dict[str, int]) -> Sheet:
    exponents = [
        result.slab("lyapunov", fixed | {"exponent": k}) for k in range(min(2, result.size("exponent")))
    ]
    others = [
        result.slab(name, {"conditional_exponent": 0} | fixed)
        for name in ("period", "conditional")
        if name in result
    ]
    sheet = heat_maps([lyapunov_chart(exponents), *others])
    sheet.slabs = [*exponents, result.slab("regime", fixed), *others]
    return sheet
