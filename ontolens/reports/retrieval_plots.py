"""The figures of the model comparison: values in, a matplotlib figure out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from ontolens.reports.plots import BLUE, GREY, ORANGE, WIDTH, short
from retrieval.index import Floats

_GREEN, _RED = "#1a7f37", "#cf222e"
_STYLES = {"Model 1": (GREY, "s"), "Model 2": (BLUE, "o"), "Model 3": (ORANGE, "^")}
_MARKS = {1: (_GREEN, "✓ "), 0: (_RED, "✗ "), -1: (GREY, "? ")}
_MOST_COUNTED = 14


def curves(panels: Mapping[tuple[str, str], Mapping[str, Sequence[float]]], baselines: Mapping[str, float]) -> Figure:
    """The PR graph and the ROC curve, by their axes' labels. `baselines` are precisions in random order."""
    figure = Figure((WIDTH, 4.1))
    both = figure.subplots(1, 2)
    for axes, ((across, up), lines) in zip(both, panels.items(), strict=True):
        for title, values in lines.items():
            colour, marker = _STYLES[title.partition(",")[0]]
            points = np.linspace(0, 1, len(values))
            axes.plot(
                points,
                values,
                color=colour,
                marker=marker,
                markersize=4,
                markevery=len(values) // 10,
                label=title,
                clip_on=False,
            )
            if axes is both[1]:
                axes.plot([0, 0], [0, values[0]], color=colour, clip_on=False)
        axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.2)
    for title, precision in baselines.items():
        both[0].axhline(precision, color=_STYLES[title][0], linestyle=":", label=f"{title} in random order")
    both[1].plot([0, 1], [0, 1], color=GREY, linestyle=":", label="Chance")
    both[0].legend(loc="best", frameon=True, framealpha=0.9, edgecolor="none")
    both[1].legend(loc="lower right")
    return figure


def confusion(matrices: Mapping[str, Floats], names: Sequence[str]) -> Figure:
    """Rows are the queries' classes. A last column, if there is one more, holds all other outcomes."""
    is_small = len(names) * len(matrices) <= 28
    side = min(4.2, 2.3 + 0.14 * len(names)) if is_small else min(8.0, 3.5 + 0.09 * len(names))
    figure = Figure((WIDTH, side + 0.6 if is_small else (side + 1.2) * len(matrices)))
    grid = figure.subplots(*((1, len(matrices)) if is_small else (len(matrices), 1)), sharey=is_small, squeeze=False)
    size = min(8.0, 330 / len(names))
    for axes, (title, counts) in zip(grid.ravel(), matrices.items(), strict=True):
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        labels = [short(name, 26 if is_small else 36) for name in names]
        axes.set_xticks(range(counts.shape[1]), [*labels, "(other)"][: counts.shape[1]], rotation=90, fontsize=size)
        axes.set_yticks(range(len(names)), labels, fontsize=size)
        axes.set(title=title, xlabel="Class of the first hit", frame_on=False)
        axes.tick_params(length=0)
        if axes is grid[0, 0] or not is_small:
            axes.set_ylabel("Class of the query")
        if len(names) <= 2 * _MOST_COUNTED:
            for row, column in np.argwhere(counts):
                colour = "white" if shares[row, column] > 0.5 else "black"
                axes.text(
                    column,
                    row,
                    f"{counts[row, column]:.0f}",
                    ha="center",
                    va="center",
                    color=colour,
                    fontsize=7 if len(names) <= _MOST_COUNTED else 5.5,
                )
    return figure


class Tile(NamedTuple):
    picture: Image.Image | None
    caption: str
    mark: int | None = None
    """1 if relevant, 0 if not, -1 if not judged, and None for the query."""


def hit_rows(rows: Sequence[tuple[str, Sequence[Tile]]], columns: int) -> Figure:
    """Each row has a title, and then the query and its hits."""
    figure = Figure((WIDTH, 1.42 * len(rows)))
    figure.set_layout_engine("none")
    top = 1 - 0.1 / figure.get_figheight()
    height, width = top / len(rows), 1 / (columns + 0.25)
    for row, (title, tiles) in enumerate(rows):
        figure.text(0.003, top - (row + 0.13) * height, title, fontsize=8)
        for column, tile in enumerate(tiles):
            left = (column + 0.04 + 0.25 * (column > 0)) * width
            _draw(figure.add_axes((left, top - (row + 0.7) * height, 0.92 * width, 0.52 * height)), tile)
    return figure


def _draw(axes: Axes, tile: Tile) -> None:
    colour, sign = (BLUE, "") if tile.mark is None else _MARKS[tile.mark]
    axes.set(xticks=[], yticks=[])
    axes.text(
        0.5,
        -0.07,
        sign + "\n".join(short(part, 15) for part in tile.caption.split(", ", 2)),
        color=colour,
        fontsize=6,
        ha="center",
        va="top",
        transform=axes.transAxes,
    )
    if tile.picture:
        axes.imshow(np.asarray(tile.picture), interpolation="none")
    axes.spines[:].set(visible=True, color=colour, linewidth=1.6)
