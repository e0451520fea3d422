"""The figures of the complexity report, and what all figures share: values in, a matplotlib figure out.

Widths, colours and type sizes come from matplotlib's settings, so that `figures.for_paper` can change them.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from complexity.judgments import Floats
from complexity.sweep import SweepFit
from ontolens.reports.figures import PaperFigure

GREY = "#55626e"
_MOST_NAMED = 30
_MOST_VECTOR_POINTS = 1500


def short(text: str, most: int = 22) -> str:
    """One printable line, cut in the middle."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def width() -> float:
    """In inches."""
    return float(matplotlib.rcParams["figure.figsize"][0])


def colour(number: int) -> str:
    return to_hex(f"C{number}")


def panels(count: int, least_width: float, height: float, *, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """Side by side, in as many rows as it takes to give each its least width. `height` is that of a row."""
    rows = math.ceil(count / max(1, width() // least_width))
    figure = PaperFigure((width(), height * rows))
    grid = figure.subplots(rows, math.ceil(count / rows), sharey=sharey, squeeze=False).ravel().tolist()
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


class Estimate(NamedTuple):
    value: float | None
    interval: tuple[float, float] | None


def draw_estimate(axes: Axes, estimate: Estimate, y: float, colour: str, marker: str, label: str = "") -> None:
    """A dot on a line that spans its interval."""
    if estimate.interval:
        axes.plot(estimate.interval, [y, y], color=colour, linewidth=1, marker="|", markersize=4, clip_on=False)
    if estimate.value is not None:
        axes.plot(estimate.value, y, marker, color=colour, markersize=3.5, label=label, clip_on=False)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """From the top down."""
    axes.set_yticks(range(len(names)), [short(name, 28) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", alpha=0.3)


def chips(tiles: Sequence[tuple[Image.Image, str, str]]) -> Figure:
    """Each picture has a title above it and a name below."""
    figure, grid = panels(len(tiles), 1.0, 1.85)
    for axes, (picture, title, name) in zip(grid, tiles, strict=True):
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_title("\n".join(short(part, 16) for part in title.rsplit(", ", 1)))
        axes.set_xlabel(short(name, 18), color=GREY, fontsize="small")
        axes.imshow(np.asarray(picture), interpolation="none")
    return figure


def ranking(scores: Mapping[str, tuple[Sequence[str], Floats, Floats, Floats]]) -> Figure:
    """Each panel has names, scores, and the intervals' ends."""
    figure, grid = panels(len(scores), 3.0, 2.7, sharey=True)
    for number, (axes, (title, (names, score, low, high))) in enumerate(zip(grid, scores.items(), strict=True)):
        order, places = np.argsort(-score, kind="stable"), np.arange(1, len(score) + 1)
        line = float(np.clip(100 / len(score), 0.3, 2.5))
        look: dict[str, Any] = {"color": colour(number), "rasterized": len(score) > _MOST_VECTOR_POINTS}
        axes.vlines(places, low[order], high[order], alpha=0.35, linewidth=line, **look)
        axes.plot(places, score[order], "o", markersize=1 + line, **look)
        axes.set(title=title, ylabel="Score")
        axes.tick_params(labelleft=True)
        if len(score) <= _MOST_NAMED:
            axes.set_xticks(places, [short(names[each], 16) for each in order], rotation=90, fontsize="small")
        else:
            axes.set_xlabel("Rank")
    return figure


def boxes(groups: Mapping[str, Floats], by: str, score: str) -> Figure:
    letters = max(8, *(len(short(name)) for name in groups))
    is_crowded = len(groups) * letters > 13 * width()
    (figure, (axes,)), random = panels(1, 1, 2.6 + 0.06 * letters * is_crowded), np.random.default_rng(0)
    axes.boxplot(list(groups.values()), showfliers=False, medianprops={"color": colour(1), "linewidth": 1.6})
    for place, values in enumerate(groups.values(), 1):
        _scatter(axes, place + random.uniform(-0.12, 0.12, len(values)), values)
    gap = " " if is_crowded else "\n"
    labels = [f"{short(name)}{gap}(n = {len(values):,})" for name, values in groups.items()]
    axes.set_xticks(range(1, len(groups) + 1), labels, rotation=90 * is_crowded)
    axes.set(xlabel=short(by[:1].upper() + by[1:], 50), ylabel=score)
    return figure


def _scatter(axes: Axes, x: Floats, y: Floats) -> None:
    is_dense, size = len(x) > _MOST_VECTOR_POINTS, 2.5 if len(x) > 50 else 4
    axes.plot(x, y, "o", color=colour(0), alpha=0.6, markersize=size, markeredgewidth=0, rasterized=is_dense)


def regressions(metrics: Mapping[str, tuple[Floats, Floats, float]], score: str) -> Figure:
    """Each metric's scores, values and R²."""
    figure, grid = panels(len(metrics), 1.6, 1.85)
    for axes, (metric, (scores, values, r_squared)) in zip(grid, metrics.items(), strict=True):
        _scatter(axes, scores, values)
        ends = np.array([scores.min(), scores.max()])
        axes.plot(ends, np.polynomial.Polynomial.fit(scores, values, 1)(ends), color=colour(1))
        axes.set(title=f"R² = {r_squared:.2f}", xlabel=short(score), ylabel=short(metric, 26))
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure


def correlations(metrics: Mapping[str, Estimate], score: str) -> Figure:
    figure, (axes,) = panels(1, 1, 0.7 + 0.22 * len(metrics))
    for row, estimate in enumerate(metrics.values()):
        draw_estimate(axes, estimate, row, colour(0), "o")
    axes.axvline(0, color=GREY, linewidth=0.8)
    name_rows(axes, list(metrics))
    axes.set_xlabel(f"Spearman with {short(score, 18)}")
    return figure


def sweeps(fits: Mapping[str, SweepFit], unit: str, per_metre: float) -> Figure:
    figure, (axes,) = panels(1, 1, 2.4)
    for number, ((metric, fit), marker) in enumerate(zip(fits.items(), "os^v", strict=False)):
        axes.plot(np.array(fit.sizes) * per_metre, fit.r_squared, marker=marker, color=colour(number), label=metric)
    sizes = sorted({size * per_metre for fit in fits.values() for size in fit.sizes})
    axes.set(xscale="log", xlabel=f"Kernel width ({unit})", ylabel="R² with the score", ylim=(0, 1))
    named = sizes[:: 1 if len(sizes) <= 2 * width() else 2]
    axes.set_xticks(named, [f"{size:g}" for size in named])
    axes.minorticks_off()
    axes.legend()
    return figure
