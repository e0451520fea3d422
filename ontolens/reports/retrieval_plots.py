"""The figures of the model comparison: values in, a matplotlib figure out."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from ontolens.reports.figures import PaperFigure
from ontolens.reports.plots import GREY, Estimate, colour, draw_estimate, name_rows, panels, short, width
from retrieval.index import Floats

_MODELS = {"Model 1": (2, "s"), "Model 2": (0, "o"), "Model 3": (1, "^")}
_MARKS = {1: (0, "✓ "), 0: (1, "✗ "), -1: (2, "? ")}
_LEAST_TILE, _LEAST_CELL = 0.6, 0.09  # In inches.


class Curve(NamedTuple):
    model: str
    label: str
    values: Sequence[float]
    """At equal steps from 0 to 1."""


def _look(model: str) -> tuple[str, str]:
    """Its colour, and a marker that tells it apart in grey too."""
    number, marker = _MODELS[model]
    return colour(number), marker


def comparison(measures: Sequence[str], models: Mapping[str, Sequence[Estimate]]) -> Figure:
    """Each model has an estimate of each measure."""
    figure, (axes,) = panels(1, 1, 0.8 + len(measures) * (0.14 + 0.09 * len(models)))
    for place, (model, estimates) in enumerate(models.items()):
        offset = 0.7 * ((place + 0.5) / len(models) - 0.5)
        for row, estimate in enumerate(estimates):
            draw_estimate(axes, estimate, row + offset, *_look(model), label="" if row else model)
    name_rows(axes, measures)
    axes.set(xlim=(0, 1), xlabel="Mean, with its 95% interval")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, handletextpad=0, columnspacing=0.5)
    return figure


def curves(precisions: Sequence[Curve], rocs: Sequence[Curve], baselines: Mapping[str, float]) -> Figure:
    """The PR graph and the ROC curve. `baselines` are precisions in random order."""
    figure, (left, right) = panels(2, 3.0, 3.0)
    for axes, lines in ((left, precisions), (right, rocs)):
        for model, label, values in lines:
            (shade, marker), points = _look(model), np.linspace(0, 1, len(values))
            every = len(values) // 10
            axes.plot(points, values, color=shade, marker=marker, markevery=every, label=label, clip_on=False)
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.2)
    for model, _, values in rocs:
        right.plot([0, 0], [0, values[0]], color=_look(model)[0], clip_on=False)
    for (model, precision), dashes in zip(baselines.items(), (":", "--"), strict=False):
        left.axhline(precision, color=_look(model)[0], linestyle=dashes, linewidth=1, label=f"{model} in random order")
    right.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1, label="Chance")
    left.set(xlabel="Recall", ylabel="Interpolated precision")
    right.set(xlabel="False positive rate", ylabel="True positive rate")
    left.legend(loc="best", frameon=True, framealpha=0.9, edgecolor="none")
    right.legend(loc="lower right")
    return figure


def confusion(matrices: Mapping[str, Floats], names: Sequence[str]) -> Figure:
    """Rows are the queries' classes. A last column, if there is one more, holds all other outcomes."""
    labels = [short(name, 26) for name in names]
    margin = min(0.4 + 0.048 * max(map(len, labels)), 0.45 * width())  # For the labels, in inches.
    across = int(np.clip((width() - margin) // max(1.3, _LEAST_CELL * len(names)), 1, len(matrices)))
    side = min(max(1.3, 0.3 * len(names)), (width() - margin) / across - 0.1)
    row_height = side + margin + 0.25 + 0.5 / math.ceil(len(matrices) / across)
    figure, grid = panels(len(matrices), 0.999 * width() / across, row_height, sharey=True)
    cell = 72 * side / len(names)  # In points.
    size = min(7.0, 0.9 * cell)
    for place, (axes, (title, counts)) in enumerate(zip(grid, matrices.items(), strict=True)):
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        shades = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
        axes.set_xticks(range(counts.shape[1]), [*labels, "(other)"][: counts.shape[1]], rotation=90, fontsize=size)
        axes.set_yticks(range(len(names)), labels, fontsize=size)
        axes.set(title=title, xlabel="Class of the first hit", frame_on=False)
        axes.set_ylabel("" if place % across else "Class of the query")
        axes.tick_params(length=0)
        if (digits := min(7.0, 1.4 * cell / max(2, len(f"{counts.max():.0f}")))) >= 5:
            for row, column in np.argwhere(counts):
                shade, count = "white" if shares[row, column] > 0.5 else "black", f"{counts[row, column]:.0f}"
                axes.text(column, row, count, ha="center", va="center", color=shade, fontsize=digits)
    figure.colorbar(shades, ax=grid, location="bottom", label="Share of the row", shrink=0.5, aspect=20, pad=0.03)
    return figure


class Tile(NamedTuple):
    picture: Image.Image | None
    caption: str
    mark: int | None = None
    """1 if relevant, 0 if not, -1 if not judged, and None for the query."""


def examples(rows: Sequence[tuple[str, Sequence[Tile]]], columns: int) -> Figure:
    """Each row has a title, and then the query and as many of its hits as fit."""
    columns = max(2, min(columns, int(width() / _LEAST_TILE)))
    pitch = width() / (columns + 0.25)
    side, height = 0.92 * pitch, 0.92 * pitch + 0.56
    figure = PaperFigure((width(), 0.12 + height * len(rows)))
    figure.set_layout_engine("none")
    for row, (title, tiles) in enumerate(rows):
        bottom = height * (len(rows) - row) - 0.2 - side
        title = short(title, int(17 * width()))
        figure.text(0.02 / width(), (bottom + side + 0.06) / figure.get_figheight(), title, fontsize="small")
        for column, tile in enumerate(tiles[:columns]):
            inches = np.array([(column + 0.04 + 0.25 * (column > 0)) * pitch, bottom, side, side])
            _draw(figure.add_axes(tuple(inches / np.tile(figure.get_size_inches(), 2))), tile)
    return figure


def _draw(axes: Axes, tile: Tile) -> None:
    shade, sign = ("black", "") if tile.mark is None else (colour(_MARKS[tile.mark][0]), _MARKS[tile.mark][1])
    first, *rest = tile.caption.split(", ", 2)
    caption = "\n".join([sign + short(first, 12), *(short(part, 14) for part in rest)])
    axes.set(xticks=[], yticks=[])
    text = axes.text(0.5, -0.07, caption, color=shade, size="x-small", ha="center", va="top", transform=axes.transAxes)
    text.set_fontfamily([*text.get_fontfamily(), "DejaVu Sans"])  # Few other fonts have the tick and the cross.
    if tile.picture:
        axes.imshow(np.asarray(tile.picture), interpolation="none")
    axes.spines[:].set(visible=True, color=shade, linewidth=1.4)
