"""Draws one slab on one pair of axes."""

from typing import Any, Literal

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, LogNorm, Normalize, TwoSlopeNorm
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from weightscape.plot.classes import AT_REST, EXPONENTS, NO_PERIOD, as_coloured
from weightscape.plot.description import Description
from weightscape.plot.look import current_look
from weightscape.plot.result import Floats, Slab
from weightscape.plot.words import UNITS, label_of, literal, name_of, number

SIGNED = EXPONENTS | {"difference"}
LOGARITHMIC = {"steps", "duration", "sync_error", "sync_time", "predicted_sync_time", "gali_time"}
# As an exponent that is negative, zero and positive.
REGIME_COLOURS = {"stable": "#2166ac", "marginal": "#f2f2f2", "chaotic": "#b2182b"}
# From the class AT_REST on.
PERIOD_COLOURS = {"at rest": "#ffffff", "no period": "#c8c8c8", "chaotic": "#000000"} | {
    "1": "#a6cee3",
    "2": "#1f78b4",
    "3": "#e31a1c",
    "4": "#ffe119",
    "5": "#6a3d9a",
    "6": "#fb9a99",
    "7": "#b2df8a",
    "8": "#f032e6",
    "9": "#42d4f4",
    "10": "#800000",
    "11": "#cab2d6",
    "12": "#000080",
    "13+": "#607d8b",
}
# None of these may resemble a colour of the scales below.
MARKS = {
    "diverged": "#009e73",
    "collapsed": "#ff7f00",
    "stiff": "#8c6d31",
    "pending": "#d9c8b4",
    "no value": "#cc79a7",
    "\N{MINUS SIGN}\N{INFINITY}": "#1b1035",
    "never": "#b8b8b8",
    "not chaotic": "#e6e6e6",
    "unlisted cycle": "#56b4e9",
    "no listed attractor": "#cc79a7",
}


def marks(slab: Slab) -> dict[str, NDArray[np.bool_]]:
    """The cells whose value cannot be shown or trusted, by the names in MARKS."""
    sound = slab.is_sound()
    kinds = {status: slab.has_status(status) for status in ("diverged", "collapsed", "stiff", "pending")}
    if slab.name == "attractor":
        kinds["unlisted cycle"] = sound & (slab.values == slab.source.unlisted_attractor)
        kinds["no listed attractor"] = sound & np.isnan(slab.values)
    else:
        kinds["not chaotic" if slab.name == "least_angle" else "no value"] = sound & np.isnan(slab.values)
        kinds["\N{MINUS SIGN}\N{INFINITY}"] = sound & np.isneginf(slab.values)
        kinds["never"] = sound & np.isposinf(slab.values)
    return {name: cells for name, cells in kinds.items() if cells.any()}


def edges(centres: Floats, is_log: bool = False) -> Floats:
    if is_log:
        return np.exp(edges(np.log(centres)))
    if len(centres) == 1:
        return np.array([centres[0] - 0.5, centres[0] + 0.5])
    padded = np.concatenate([[2 * centres[0] - centres[1]], centres, [2 * centres[-1] - centres[-2]]])
    return np.asarray((padded[1:] + padded[:-1]) / 2)


def count_scale(highest: int) -> ScalarMappable:
    """The paper's: black for none, and brighter for each one more."""
    colours = colormaps["gray"](np.linspace(0, 0.93, highest + 1))
    return ScalarMappable(BoundaryNorm(np.arange(highest + 2) - 0.5, highest + 1), ListedColormap(colours))


def named_classes(slab: Slab) -> tuple[int, dict[str, str]] | None:
    """The value of the first, and the colour of each by its name."""
    if slab.name == "regime":
        return min(slab.source.regimes.values()), {name: REGIME_COLOURS[name] for name in slab.source.regimes}
    if slab.name == "period_class":
        first = AT_REST if slab.source.is_flow else NO_PERIOD
        return first, dict(list(PERIOD_COLOURS.items())[first - AT_REST :])
    return (0, {"same": "#f2f2f2", "differs": "#000000"}) if slab.name == "differs" else None


def signed_norm(slab: Slab, finite: Floats) -> Normalize:
    """Each side has its own scale, but none so fine that it would make much of next to nothing."""
    # Superstable curves reach far down, and would wash out the rest.
    low, high = np.percentile(finite, (1, 99) if slab.name == "difference" else (2, 100))
    reach = max(abs(low), abs(high), 10 * slab.source.zero_bias, 1e-12)
    if slab.name == "difference":
        return Normalize(-reach, reach)
    down, up = (
        max(side, reach / 20, 10 * slab.source.zero_bias) if side > 0 else reach for side in (-low, high)
    )
    return TwoSlopeNorm(0, vmin=-down, vmax=up)


def scale_for(slabs: list[Slab]) -> ScalarMappable:
    """One colour scale for these slabs of one quantity."""
    slabs, look = list(map(as_coloured, slabs)), current_look()
    name = slabs[0].name
    finite = np.concatenate([slab.values[np.isfinite(slab.values)] for slab in slabs])
    finite = finite if finite.size else np.zeros(1)
    if classes := named_classes(slabs[0]):
        first, named = classes
        bands = BoundaryNorm(np.arange(len(named) + 1) + first - 0.5, len(named), clip=True)
        return ScalarMappable(bands, ListedColormap(list(named.values())))
    if name.endswith("positive_count"):
        return count_scale(max(1, int(finite.max())))
    if name in ("attractor", "attractor_count") and np.array_equal(finite, finite.round()):
        sides = np.arange(max(0, finite.min()), max(0, finite.max()) + 2) - 0.5
        colours = colormaps[look.get("cmap", "cividis")](np.linspace(0.05, 0.95, len(sides) - 1))
        return ScalarMappable(BoundaryNorm(sides, len(colours)), ListedColormap(colours))
    low, high = look.get("limits", (finite.min(), finite.max()))
    norm = Normalize(low, high)
    if name in SIGNED and "limits" not in look:
        norm = signed_norm(slabs[0], finite)
    elif name in SIGNED and low < 0 < high:
        norm = TwoSlopeNorm(0, low, high)
    elif name in LOGARITHMIC and high > 0 and (low > 0 or "limits" not in look):
        norm = LogNorm(low if low > 0 else finite[finite > 0].min(), high)
    has_sides = name in SIGNED and ("limits" not in look or low < 0 < high)
    return ScalarMappable(norm, look.get("cmap", "RdBu_r" if has_sides else rcParams["image.cmap"]))


def colour_bar(
    axes: list[Axes], scale: ScalarMappable, slabs: list[Slab], label: str = "", is_below: bool = False
) -> None:
    first, counts = as_coloured(slabs[0]), isinstance(scale.norm, BoundaryNorm)
    low, high = scale.get_clim()
    finite = np.concatenate([slab.values[np.isfinite(slab.values)] for slab in slabs])
    beyond = (not counts and bool((finite < low).any()), not counts and bool((finite > high).any()))
    bar = axes[0].figure.colorbar(
        scale,
        ax=axes,
        label=literal(current_look().get("label", label or label_of(first))),
        extend=("neither", "max", "min", "both")[2 * beyond[0] + beyond[1]],
        location="bottom" if is_below else "right",
        aspect=28,
        pad=0.03,
        shrink=1 if "size" in current_look() else 0.8,
    )
    if classes := named_classes(first):
        bar.set_ticks(range(classes[0], classes[0] + len(classes[1])), labels=list(classes[1]))
        bar.ax.tick_params(length=0, labelsize="small")
        bar.minorticks_off()
    elif counts:
        bar.locator = MaxNLocator(integer=True, min_n_ticks=1)
        bar.minorticks_off()
    elif isinstance(scale.norm, TwoSlopeNorm):  # each side has its own scale, and needs its own ticks
        both = np.concatenate(
            [MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(*side) for side in ((low, 0), (0, high))]
        )
        ticks = [tick for tick in np.unique(both.round(15) + 0.0) if low <= tick <= high]
        bar.set_ticks(ticks, labels=list(map(number, ticks)))


def name_axes(axes: Axes, source: Description, *dims: str) -> None:
    """The horizontal one, and then any vertical one."""
    for side, dim in zip("xy", dims, strict=False):
        axes.set(**{f"{side}label": name_of(dim)})
        if dim in source.log_axes:
            axes.set(**{f"{side}scale": "log"})
        if dim == "memory.unit":
            getattr(axes, f"{side}axis").set_ticks([0, 1], UNITS)


def picture(
    axes: Axes, slab: Slab, colours: NDArray[Any], interpolation: Literal["nearest", "antialiased"]
) -> None:
    """The colours have a row for each value of the slab's second dimension."""
    logs = [dim in slab.source.log_axes for dim in slab.dims]
    x, y = map(edges, slab.coords, logs)
    if not any(logs) and all(
        np.allclose(np.diff(side), side[1] - side[0], rtol=1e-3, atol=0) for side in (x, y)
    ):
        axes.imshow(
            colours,
            extent=(x[0], x[-1], y[0], y[-1]),
            origin="lower",
            aspect="auto",
            interpolation=interpolation,
        )
    else:
        axes.pcolormesh(x, y, colours, rasterized=True)


def paint(axes: Axes, slab: Slab, values: Floats, scale: ScalarMappable) -> None:
    if isinstance(scale.norm, LogNorm):  # which would leave a 0 blank
        values = np.maximum(values, scale.get_clim()[0])
    picture(axes, slab, np.asarray(scale.to_rgba(np.ma.masked_invalid(values.T), bytes=True)), "nearest")


def heat_map(axes: Axes, slab: Slab, scale: ScalarMappable) -> None:
    """The first dimension runs across."""
    values = as_coloured(slab).values
    paint(axes, slab, np.where(np.isfinite(values), values, np.nan), scale)
    for name, cells in marks(slab).items():
        paint(axes, slab, np.where(cells, 1.0, np.nan), ScalarMappable(cmap=ListedColormap([MARKS[name]])))
    name_axes(axes, slab.source, *slab.dims)
    axes.grid(False)
    axes.set_box_aspect(1)


def curve(axes: Axes, slab: Slab, label: str, band: tuple[Floats, Floats] | None, style: str = "-") -> None:
    """Marked cells leave a gap, with a stripe of their colour beneath it."""
    x = np.where(np.isfinite(slab.coords[0]), slab.coords[0], np.nan)
    y = slab.values.copy()
    for cells in marks(slab).values():
        y[cells] = np.nan
    (line,) = axes.plot(
        x, y, style, label=label, linewidth=1.1, marker="o" if len(x) <= 40 else "", markersize=3
    )
    if band is not None:
        axes.fill_between(
            x, *band, where=list(np.isfinite(y)), color=line.get_color(), alpha=0.25, linewidth=0
        )
    for name, cells in marks(slab).items():
        sides = np.repeat(edges(x, slab.dims[0] in slab.source.log_axes), 2)[1:-1]
        where = list(np.repeat(cells, 2))
        axes.fill_between(
            sides, 0, 0.025, where=where, color=MARKS[name], transform=axes.get_xaxis_transform()
        )
    if slab.name in ("regime", "attractor"):  # nothing lies between two of these
        line.set_drawstyle("steps-mid")
    if slab.name == "attractor":
        axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if slab.name == "regime":
        axes.set_yticks(list(slab.source.regimes.values()), list(slab.source.regimes))
    name_axes(axes, slab.source, slab.dims[0])
    axes.margins(x=0 if len(x) > 40 else 0.03)
