"""What the colours of a dataset stand for, where that is not its values as they are."""

from dataclasses import replace

import numpy as np

from weightscape.plot.result import Floats, Origin, Slab

EXPONENTS = {"lyapunov", "conditional", "frozen"}
# The classes of a cell without a period.
AT_REST, NO_PERIOD, CHAOTIC = -2, -1, 0


def with_zeros(slab: Slab, errors: Floats | float) -> Slab:
    """An exponent that cannot be told from zero becomes zero."""
    reach = slab.source.significant_errors * errors
    is_zero = (-reach <= slab.values) & (slab.values <= np.maximum(reach, slab.source.zero_bias))
    return replace(slab, values=np.where(is_zero & np.isfinite(slab.values), 0, slab.values), origin=None)


def is_cycle(origin: Origin) -> np.ndarray:
    """Of a flow: stable, with an exponent of its own that is zero. That of a forced flow has none."""
    regime, dimension = origin.beside("regime"), origin.beside("kaplan_yorke")
    if regime is None or dimension is None:
        return np.array(True)
    return np.asarray((regime.values == regime.source.regimes["stable"]) & (dimension.values == 1))


def period_classes(period: Slab, origin: Origin) -> Slab:
    regime, regimes = origin.beside("regime"), period.source.regimes
    without: Floats | int = NO_PERIOD
    if regime is not None:
        at_rest = period.source.is_flow & (regime.values == regimes["stable"]) & ~is_cycle(origin)
        without = np.select([regime.values == regimes["chaotic"], at_rest], [CHAOTIC, AT_REST], NO_PERIOD)
    return replace(
        period,
        name="period_class",
        label="maxima in a cycle" if period.source.is_flow else "period",
        values=np.where(period.values == 0, without, period.values),
        origin=None,
    )


def as_coloured(slab: Slab) -> Slab:
    origin = slab.origin
    if origin is None:
        return slab
    if slab.name in EXPONENTS:
        errors = origin.beside(f"{slab.name}_error")
        return with_zeros(slab, 0.0 if errors is None else errors.values)
    if slab.name == "period" and not origin.result.is_averaged(origin.name, origin.fixed):
        return period_classes(slab, origin)
    return slab
