"""A map as a figure: colours over the source, with a key, a scale bar, coordinates and a caption."""

import math
import textwrap
from typing import IO, Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Transform
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore[import-untyped]

from ontolens.images.own_pictures import MARK
from ontolens.mapping.colours import CLASS_COLOURS, class_colours
from ontolens.mapping.ground import Layers
from ontolens.mapping.subject import Subject
from ontolens.reports.figures import styled
from ontolens.reports.plots import GREY, short
from ontolens.survey.extra import gdal_environment, require
from retrieval.index import Floats
from retrieval.picture import Pixels, blur

NOT_ASSESSED = "Not assessed"

_DPI = 300
_WIDEST, _TALLEST, _NARROWEST = 5.4, 6.4, 2.0  # Of the map itself, in inches.
_KEY_GAP, _BAR_WIDTH, _LEGEND_LINE = 0.18, 0.16, 0.21
_HATCH, _HATCH_COLOUR = "/////", "#00000070"
_WARNING = "#b3400c"
_OUTLYING_PERCENT = 1
_TEXTURE_INCHES, _TEXTURE_GAIN = 0.08, 2
_CAPTION_LETTERS_PER_INCH = 17


class Look(NamedTuple):
    limits: tuple[float, float] | None
    opacity: float


def write_picture(subject: Subject, look: Look, file: IO[bytes], format: str) -> None:
    with (
        styled(),
        matplotlib.rc_context(
            {"hatch.linewidth": 0.4, "figure.constrained_layout.use": False, "axes.formatter.useoffset": False}
        ),
    ):
        figure = drawn(subject, look)
        marks: dict[str, Any] = (
            {"pil_kwargs": {"comment": MARK}} if format[0] == "j" else {"metadata": {"Creator": MARK}}
        )
        figure.savefig(file, format=format, dpi=_DPI, bbox_inches="tight", pad_inches=0.12, **marks)


def drawn(subject: Subject, look: Look) -> Figure:
    """The figure is the map's frame, so that its units are inches from that corner. The rest stands around it."""
    ground, theme = subject.ground, subject.theme
    left, right, bottom, top = ground.bounds
    units_per_inch = max((right - left) / _WIDEST, (top - bottom) * ground.aspect / _TALLEST)
    size = np.array([right - left, (top - bottom) * ground.aspect]) / units_per_inch
    legend_height = _LEGEND_LINE * (min(len(subject.classes), len(CLASS_COLOURS) + 2) + 2)
    width, height = np.maximum(size, (_NARROWEST, max(_NARROWEST, legend_height)))
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1))

    grid = ground.grid(round(size.max() * _DPI))
    layers = subject.layers(grid)
    if theme.classes:
        colours = to_rgba_array(class_colours(len(theme.classes), subject.patchwork.has_ties))
        scale = ScalarMappable(Normalize(-0.5, len(colours) - 0.5), ListedColormap(colours))
    else:
        scale = ScalarMappable(Normalize(*(look.limits or _limits(subject))), "viridis" + "_r" * theme.is_distance)
    beneath, above = _rasters(layers, scale, look.opacity)
    axes.imshow(beneath, extent=grid.extent, aspect="auto", interpolation="none", zorder=0)
    gaps = Rectangle((0, 0), 1, 1, transform=axes.transAxes, fill=False, hatch=_HATCH, color=_HATCH_COLOUR, lw=0)
    axes.add_patch(gaps)
    axes.imshow(above, extent=grid.extent, aspect="auto", interpolation="none", zorder=2)
    half_width, half_height = width * units_per_inch / 2, height * units_per_inch / ground.aspect / 2
    axes.set_xlim((left + right) / 2 - half_width, (left + right) / 2 + half_width)
    axes.set_ylim((bottom + top) / 2 - half_height, (bottom + top) / 2 + half_height)

    _coordinates(axes, subject, width, height)
    _key(axes, subject, scale, look.opacity, height)
    _scale_bar(axes, subject, 2 * half_width)
    title = short(subject.name, 60) + "\nSimulated data" * theme.is_simulated
    axes.set_title(title, loc="left", color=_WARNING if theme.is_simulated else "black")
    _caption(axes, subject, width)
    return figure


def _shown_values(subject: Subject) -> Floats:
    """Less the query's own distance, which is 0 and would waste much of the colour bar."""
    theme = subject.theme
    is_known = ~np.isnan(theme.values)
    others = is_known & (subject.chips.ids != (theme.query.id if theme.query else 0))
    return theme.values[others if others.any() else is_known]


def _limits(subject: Subject) -> tuple[float, float]:
    values = np.sort(_shown_values(subject))
    outlying = len(values) * _OUTLYING_PERCENT // 100
    low, high = values[[outlying, -1 - outlying]] if values[outlying] < values[-1 - outlying] else values[[0, -1]]
    margin = 0 if low < high else abs(low) / 100 or 1
    return float(low - margin), float(high + margin)


def _rasters(layers: Layers, scale: ScalarMappable, opacity: float) -> tuple[np.ndarray, np.ndarray]:
    """As RGBA: the source, paled for the hatching to go over, and the assessed part in colour."""
    beneath = np.dstack([128 + layers.grey // 2] * 3 + [layers.has_data * np.uint8(255)])
    above, is_assessed = np.zeros_like(beneath), ~np.isnan(layers.values)
    colours = scale.to_rgba(layers.values[is_assessed], bytes=True)
    colours[:, :3] = (
        opacity * colours[:, :3].astype(np.float32) + (1 - opacity) * _texture(layers)[is_assessed, None]
    ).round()
    above[is_assessed] = colours
    return beneath, above


def _texture(layers: Layers) -> Pixels:
    """The source's detail about mid grey. Its broad shades would shift the colours away from the key's."""
    grey, weights = layers.grey.astype(np.float32), layers.has_data.astype(np.float32)
    sigma = _TEXTURE_INCHES * _DPI
    around = blur(grey * weights, sigma) / np.maximum(blur(weights, sigma), 1e-6)
    return np.asarray(np.clip(127.5 + _TEXTURE_GAIN * (grey - around), 0, 255), np.float32)


def _as_seen(colours: Colormap, opacity: float) -> np.ndarray:
    """Over mid grey, so that the key matches the map."""
    return np.asarray(opacity * colours(np.arange(colours.N))[:, :3] + (1 - opacity) / 2)


def _key(axes: Axes, subject: Subject, scale: ScalarMappable, opacity: float, height: float) -> None:
    theme, inches, colours = subject.theme, _inches(axes, 1), _as_seen(scale.cmap, opacity)
    label = short(theme.label, 48)
    label = label[:1].upper() + label[1:]
    entries: list[tuple[Artist, str]] = []
    if theme.classes:
        names = [short(name, 40) for name in subject.classes]
        entries = [
            (Patch(facecolor=each, edgecolor=GREY, lw=0.4), name) for each, name in zip(colours, names, strict=True)
        ]
        if (others := len(theme.classes) - len(CLASS_COLOURS)) > 1:
            entries[len(CLASS_COLOURS) : len(theme.classes)] = [
                (entries[len(CLASS_COLOURS)][0], f"{others} other classes")
            ]
    else:
        length = min(3.0, height - 0.6)
        bar = axes.inset_axes((_KEY_GAP, height - length, _BAR_WIDTH, length), transform=inches)
        shares = np.asarray(scale.norm(_shown_values(subject)))
        ends: list[Literal["neither", "min", "max", "both"]] = ["neither", "min", "max", "both"]
        extend = ends[int(shares.min() < 0) + 2 * int(shares.max() > 1)]
        axes.figure.colorbar(ScalarMappable(scale.norm, ListedColormap(colours)), cax=bar, label=label, extend=extend)
    entries.append((Patch(facecolor="white", edgecolor=_HATCH_COLOUR, hatch=_HATCH, lw=0.4), NOT_ASSESSED))
    if outline := _query_outline(subject):
        entries.append((axes.add_patch(outline), "Query"))
    axes.legend(
        *zip(*entries, strict=True),
        title=label if theme.classes else None,
        alignment="left",
        loc="upper left" if theme.classes else "lower left",
        bbox_to_anchor=(_KEY_GAP, height if theme.classes else 0),
        bbox_transform=inches,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.3,
        handleheight=1.3,
    )


def _query_outline(subject: Subject) -> Polygon | None:
    query = subject.theme.query
    if not (query and query.window and query.id in subject.chips.ids):
        return None
    row, column, height, width = query.window
    corners = subject.ground.points(row + height * np.array([0, 1, 1, 0]), column + width * np.array([0, 0, 1, 1]))
    halo = [withStroke(linewidth=2.6, foreground="white")]
    return Polygon(np.c_[corners.real, corners.imag], fill=False, color="black", lw=1.2, path_effects=halo, zorder=3)


def _coordinates(axes: Axes, subject: Subject, width: float, height: float) -> None:
    georeference = subject.ground.source.georeference
    axes.spines[:].set_visible(True)
    axes.ticklabel_format(style="plain")
    axes.tick_params(labelsize=7.5)
    for axis, inches in ((axes.xaxis, width), (axes.yaxis, height)):
        axis.set_major_locator(MaxNLocator(max(3, int(inches / 0.75)), steps=[1, 2, 5, 10], integer=not georeference))
    if not georeference:
        axes.yaxis.set_major_formatter(lambda y, _: f"{0 - y:.0f}")
        axes.set(xlabel="Column (pixels)", ylabel="Row (pixels)")
    elif not georeference.crs:
        axes.set(xlabel="x (local coordinates)", ylabel="y (local coordinates)")
    elif georeference.is_geographic:
        axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)")
    else:
        unit = _system(georeference.crs)[1].replace("metre", "m")
        axes.set(xlabel=f"Easting ({unit})", ylabel=f"Northing ({unit})")


def _system(crs: str) -> tuple[str, str]:
    """Its name, and that of its unit of length."""
    with gdal_environment():
        system = require("rasterio").crs.CRS.from_user_input(crs)
        name = system.to_wkt().split('"')[1]
        return (f"{name} ({crs})" if crs.startswith("EPSG:") else name), system.linear_units


def _scale_bar(axes: Axes, subject: Subject, span: float) -> None:
    """A round length of up to a third of the map's width, below it, so that it hides nothing."""
    if not subject.ground.metres:
        return
    most = span * subject.ground.metres[0] / 3
    power = 10.0 ** math.floor(math.log10(most))
    metres = max(each * power for each in (1, 2, 5) if each * power <= most * (1 + 1e-9))
    bar = AnchoredSizeBar(
        axes.transData,
        metres / subject.ground.metres[0],
        f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m",
        "upper left",
        pad=0,
        borderpad=0,
        sep=3,
        frameon=False,
        size_vertical=float(np.ptp(axes.get_ylim())) * 0.04 / axes.bbox.height * axes.figure.dpi,
        bbox_to_anchor=(0, -0.5),
        bbox_transform=_inches(axes, 0),
    )
    bar.size_bar.get_children()[0].set_linewidth(0)  # An outline would lengthen it.
    axes.add_artist(bar).set_clip_on(False)


def _caption(axes: Axes, subject: Subject, width: float) -> None:
    sentences = [*subject.description(), *subject.rules()]
    if subject.crs:
        sentences.append(f"Coordinates: {_system(subject.crs)[0]}.")
    text = textwrap.fill(
        " ".join(short(each, 400) for each in sentences), int((width + 1.3) * _CAPTION_LETTERS_PER_INCH)
    )
    top = -0.85 if subject.ground.metres else -0.55
    axes.text(0, top, text, transform=_inches(axes, 0), va="top", fontsize=7.5, color=GREY)


def _inches(axes: Axes, x: float) -> Transform:
    """From the map's lower left corner, or with an `x` of 1 its lower right."""
    return Affine2D().scale(*np.divide(axes.figure.dpi, axes.bbox.size)).translate(x, 0) + axes.transAxes
