"""The size and the overlap of chips, as users give them."""

import math
import re
from dataclasses import dataclass

from ontolens.errors import OntolensError

LEAST_PIXELS = 8
MOST_OVERLAP = 0.9

_SIZE = re.compile(r"\s*(?:(\d{1,9})\s*(?:px)?|(\d{1,9}\.?\d*|\.\d+)\s*(m|cm))\s*", re.IGNORECASE)


@dataclass(frozen=True)
class ChipSize:
    side: float
    is_in_metres: bool
    overlap: float
    """The share of its side that a chip has in common with the next."""

    @classmethod
    def parse(cls, chip: str | int | None, overlap: str | float | None) -> "ChipSize | None":
        if chip is None:
            if overlap is not None:
                raise OntolensError("--overlap is that between chips. Give --chip too.")
            return None
        if not (found := _SIZE.fullmatch(str(chip))):
            raise OntolensError(f"--chip takes metres, such as 10m, or whole pixels, such as 128, and not {chip!r}.")
        pixels, length, unit = found.groups()
        side = int(pixels) if pixels else float(length) / (100 if unit.lower() == "cm" else 1)
        return cls(side, not pixels, _share(overlap or 0))

    def __str__(self) -> str:
        return f"{self.side:g} {'m' if self.is_in_metres else 'pixels'}"


def _share(overlap: str | float) -> float:
    text = str(overlap).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share <= MOST_OVERLAP:
        raise OntolensError(
            f"--overlap takes a share of the chip's side from 0 to {MOST_OVERLAP}, such as 0.5 or 50%, not {overlap!r}."
        )
    return share
