"""All that the writers of a map need to know."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ontolens.cache.view import View
from ontolens.errors import counted
from ontolens.mapping.ground import Grid, Ground, Layers
from ontolens.mapping.overviews import overview
from ontolens.mapping.patchwork import TIED, Patchwork
from ontolens.mapping.sources import Chips, unchanged_source
from ontolens.mapping.themes import Theme


@dataclass(frozen=True)
class Subject:
    view: View
    chips: Chips
    theme: Theme
    filter: str
    """In the user's words."""

    @property
    def name(self) -> str:
        return self.chips.first.source_name

    @property
    def crs(self) -> str | None:
        place = self.chips.first.place
        return place.crs if place else None

    @property
    def assessed(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.theme.values)))

    @cached_property
    def ground(self) -> Ground:
        return Ground(unchanged_source(self.view.reader.root, self.chips.first), self.chips.first.pixel_size)

    @cached_property
    def patchwork(self) -> Patchwork:
        return Patchwork(self.chips.windows, self.theme)

    @property
    def classes(self) -> list[str]:
        """Those of the patchwork."""
        return self.theme.classes + [TIED] * self.patchwork.has_ties

    def layers(self, grid: Grid) -> Layers:
        return self.ground.layers(grid, self.patchwork, overview(self.view, self.chips.first))

    def description(self) -> list[str]:
        """Sentences on the chips' own values."""
        among = f", those with a value that pass {self.filter}" if self.filter else ""
        count = f"{self.assessed:,} of {counted(len(self.chips), 'chip')} assessed{among}."
        method = [f"Method: {self.theme.method}."] if self.theme.method else []
        if re.search(r"\d m\b", self.theme.method) and not self.chips.first.pixel_size:
            method.append("The pixel size is unknown, so those metres are nominal.")
        return ["Simulated data."] * self.theme.is_simulated + [count, *method, *self.theme.remarks]

    def rules(self) -> list[str]:
        """Sentences on how they become one value for each spot."""
        combined = "the class that most of them have" if self.theme.classes else "their mean"
        rules = [f"Where chips overlap, the map shows {combined}."] * self.patchwork.has_overlaps
        if not self.ground.georeference.affine:
            rules.append("Placed by navigation; where the swath covers ground twice, the last assessed pass shows.")
        return rules
