"""One value for each pixel of a source, from chips that may overlap.

The chips' edges cut the source into patches, within which nothing changes, so the size of the source costs no memory.
"""

import numpy as np
from numpy.typing import NDArray

from ontolens.errors import OntolensError
from ontolens.mapping.themes import Theme
from retrieval.index import Floats

MOST_CLASSES = 254  # With no-data and ties, they fill a byte.
MOST_PATCHES = 20_000_000  # No grid that `add` lays comes near.
TIED = "Tie between classes"


class Patchwork:
    """A tie between classes has the value after the last class."""

    def __init__(self, windows: NDArray[np.int64], theme: Theme) -> None:
        if len(theme.classes) > MOST_CLASSES:
            raise OntolensError(
                f"These chips have {len(theme.classes):,} classes of {theme.label}, and a map shows up to"
                f" {MOST_CLASSES}. Narrow them with --has, or write .geojson."
            )
        is_assessed = ~np.isnan(theme.values)
        top, left, height, width = windows[is_assessed].T
        self._rows, self._columns = np.union1d(top, top + height), np.union1d(left, left + width)
        self._shape = (len(self._rows) + 1, len(self._columns) + 1)  # With an empty patch on every side.
        if self._shape[0] * self._shape[1] > MOST_PATCHES:
            raise OntolensError("These chips lie on no common grid, and are too many to combine. Write .geojson.")
        down = self._rows.searchsorted([top, top + height], "right")
        self._spans = np.vstack([down, self._columns.searchsorted([left, left + width], "right")]).T
        values = theme.values[is_assessed]
        counts = self._sums(self._spans, np.ones(len(values)))
        if theme.classes:
            self._values = self._majority(values, len(theme.classes))
        else:
            most = counts.max()  # Dividing first keeps the sums finite.
            self._values = self._sums(self._spans, values / most) / np.maximum(counts, 1) * most
        self._values[counts == 0] = np.nan
        self.has_overlaps = bool(counts.max() > 1)
        self.has_ties = bool(theme.classes and (self._values == len(theme.classes)).any())

    def at(self, rows: NDArray[np.number], columns: NDArray[np.number]) -> Floats:
        """NaN where no chip with a value lies."""
        return self._values[self._rows.searchsorted(rows, "right"), self._columns.searchsorted(columns, "right")]

    def _sums(self, spans: NDArray[np.intp], values: Floats) -> Floats:
        sums = np.zeros(self._shape)
        for (top, bottom, left, right), value in zip(spans, values, strict=True):
            sums[top:bottom, left:right] += value
        return sums

    def _majority(self, values: Floats, count: int) -> Floats:
        winners, most = np.zeros(self._shape), np.zeros(self._shape)
        for place in range(count):
            spans = self._spans[values == place]
            votes = self._sums(spans, np.ones(len(spans)))
            winners[votes == most] = count
            winners[votes > most] = place
            np.maximum(most, votes, out=most)
        return winners
