"""Laying a grid of windows over a source, and keeping those that are at least half valid."""

from collections.abc import Iterator, Sequence

import numpy as np

from ontolens.errors import OntolensError
from ontolens.images.reading import MAX_PIXELS
from ontolens.progress import track
from ontolens.storage.windows import Window
from ontolens.survey.chip_size import LEAST_PIXELS, ChipSize
from ontolens.survey.source import PIXELS_AT_ONCE, Source, validity

MAX_CHIPS = 2_000_000


def grid(source: Source, size: ChipSize, pixel_size: float | None) -> list[Window]:
    """Row by row from the top left corner. In a waterfall, from the track outward, so that none straddles it."""
    if size.is_in_metres and not pixel_size:
        cause = f"The pixel size of {source.path} is unknown, so it cannot be cut at {size}."
        raise OntolensError("\n".join([f"{cause} Give --pixel-size, or give --chip in pixels.", *source.notes]))
    side = round(size.side / pixel_size if size.is_in_metres and pixel_size else size.side)
    height, width = (round(side * factor) for factor in source.stretch)
    if side < LEAST_PIXELS or height * width > MAX_PIXELS:
        raise OntolensError(
            f"A chip of {size} is {side:,} pixels wide in {source.path}. The least is {LEAST_PIXELS}, and the"
            f" most is {MAX_PIXELS:,} in all."
        )
    down, across = (max(1, round(each * (1 - size.overlap))) for each in (height, width))
    nadir = source.nadir or 0
    rows = range(0, source.height - height + 1, down)
    port, starboard = range(nadir - width, -1, -across)[::-1], range(nadir, source.width - width + 1, across)
    if (count := len(rows) * (len(port) + len(starboard))) > MAX_CHIPS:
        raise OntolensError(
            f"{source.path} would give {count:,} chips of {size}, and the limit is {MAX_CHIPS:,} for one file."
            " Use larger chips or less overlap."
        )
    return [Window(row, column, height, width) for row in rows for side in (port, starboard) for column in side]


def half_valid(source: Source, windows: Sequence[Window]) -> list[Window]:
    """Those that lie within the source, and hold data in at least half their pixels."""
    inside = [each for each in windows if source.holds(each)]
    if not source.may_have_gaps:
        return inside
    kept, runs = [], list(_runs(sorted(inside)))
    for run in track(runs, len(runs), f"Cutting {source.path.name}"):
        first, last = run[0], run[-1]
        valid = validity(source.read(first._replace(width=last.column + last.width - first.column)))
        counts = np.concatenate([[0], np.count_nonzero(valid, axis=0).cumsum()]).tolist()
        for window in run:
            start = window.column - first.column
            if 2 * (counts[start + window.width] - counts[start]) >= window.height * window.width:
                kept.append(window)
    return kept


def _runs(windows: Sequence[Window]) -> Iterator[list[Window]]:
    """Neighbours in a row, as many as can be read at once."""
    run: list[Window] = []
    for window in windows:
        if run and not _continues(run[0], window):
            yield run
            run = []
        run.append(window)
    if run:
        yield run


def _continues(first: Window, window: Window) -> bool:
    is_alike = window._replace(column=first.column) == first
    return is_alike and (window.column + window.width - first.column) * window.height <= PIXELS_AT_ONCE
