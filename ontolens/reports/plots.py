"""The figures of the complexity report: values in, a matplotlib figure out."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from complexity.judgments import Floats
from complexity.sweep import SweepFit

WIDTH = 9.0
BLUE, ORANGE, GREY = "#0b6bcb", "#c8560c", "#55626e"
_MOST_NAMED = 30
_MOST_VECTOR_POINTS = 1500


def short(text: str, most: int = 22) -> str:
    """One printable line, cut in the middle."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def chips(tiles: Sequence[tuple[Image.Image, str, str]]) -> Figure:
    """Each picture has a title above it and a name below."""
    figure = Figure((WIDTH, 2.3))
    for axes, (picture, title, name) in zip(
        figure.subplots(1, max(6, len(tiles))), [*tiles, *[(None, "", "")] * 6], strict=False
    ):
        axes.set(
            xticks=[], yticks=[], title="\n".join(short(part, 18) for part in title.rsplit(", ", 1)), frame_on=False
        )
        axes.set_xlabel(short(name), color=GREY, fontsize=7.5)
        if picture:
            axes.imshow(np.asarray(picture), interpolation="none")
    return figure


def ranking(panels: Mapping[str, tuple[Sequence[str], Floats, Floats, Floats]]) -> Figure:
    """Each panel has names, scores, and the intervals' ends."""
    figure = Figure((WIDTH, 3.6))
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, colour, (title, (names, score, low, high)) in zip(row, (BLUE, ORANGE), panels.items(), strict=False):
        order, places = np.argsort(-score, kind="stable"), np.arange(1, len(score) + 1)
        is_dense = len(score) > _MOST_VECTOR_POINTS
        width = float(np.clip(150 / len(score), 0.3, 3))
        axes.vlines(places, low[order], high[order], color=colour, alpha=0.35, linewidth=width, rasterized=is_dense)
        axes.plot(places, score[order], "o", color=colour, markersize=1 + width, rasterized=is_dense)
        axes.set_title(title)
        if len(score) <= _MOST_NAMED:
            axes.set_xticks(places, [short(names[each]) for each in order], rotation=90, fontsize=7.5)
        else:
            axes.set_xlabel("Rank")
    row[0].set_ylabel("Score")
    return figure


def boxes(groups: Mapping[str, Floats], by: str, score: str) -> Figure:
    figure, random = Figure((WIDTH, 3.6)), np.random.default_rng(0)
    axes = figure.subplots()
    axes.boxplot(list(groups.values()), showfliers=False, medianprops={"color": ORANGE, "linewidth": 1.6})
    for place, values in enumerate(groups.values(), 1):
        _scatter(axes, place + random.uniform(-0.12, 0.12, len(values)), values)
    labels = [f"{short(name)}\n(n = {len(values):,})" for name, values in groups.items()]
    axes.set_xticks(range(1, len(groups) + 1), labels, rotation=90 if len(groups) > 7 else 0)
    axes.set(xlabel=short(by, 60), ylabel=score)
    return figure


def _scatter(axes: Axes, x: Floats, y: Floats) -> None:
    axes.plot(
        x, y, "o", color=BLUE, alpha=0.55, markersize=3, markeredgewidth=0, rasterized=len(x) > _MOST_VECTOR_POINTS
    )


def regressions(panels: Mapping[str, tuple[Floats, Floats, float]], score: str) -> Figure:
    """Each metric's scores, values and R²."""
    figure = Figure((WIDTH, 2.4 * -(-len(panels) // 4)))
    for place, (metric, (scores, values, r_squared)) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(-(-len(panels) // 4), 4, place)
        _scatter(axes, scores, values)
        ends = np.array([scores.min(), scores.max()])
        axes.plot(ends, np.polynomial.Polynomial.fit(scores, values, 1)(ends), color=ORANGE)
        axes.set(title=f"R² = {r_squared:.2f}", xlabel=score, ylabel=metric)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def sweeps(fits: Mapping[str, SweepFit], unit: str, per_metre: float) -> Figure:
    figure = Figure((WIDTH, 3.2))
    axes = figure.subplots()
    for (metric, fit), colour, marker in zip(fits.items(), (BLUE, ORANGE), "os", strict=False):
        axes.plot(np.array(fit.sizes) * per_metre, fit.r_squared, marker=marker, color=colour, label=metric)
    sizes = sorted({size * per_metre for fit in fits.values() for size in fit.sizes})
    axes.set(xscale="log", xlabel=f"Kernel width ({unit})", ylabel="R² with the score", ylim=(0, 1))
    axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
    axes.minorticks_off()
    axes.legend()
    return figure
