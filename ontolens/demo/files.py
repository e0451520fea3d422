"""Writing simulated data in the form that users bring: image files and a CSV table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from ontolens.demo import bars, raters, seabed
from ontolens.tables.writing import write_table


def write_survey(folder: Path, chips: int = 75, judged: int = 60, pairs: int = 300) -> tuple[Path, Path]:
    """Gives the paths of the labels and of the judgments, in which six raters each judge `pairs` pairs."""
    survey, judgments = list(seabed.survey(chips, np.random.default_rng(1))), folder / "judgments.csv"
    labels = _write(survey, folder / "labels.csv")
    write_table(raters.judgments([row for _, row in survey[:judged]], pairs, np.random.default_rng(4)), judgments)
    return labels, judgments


def write_bars(folder: Path, known: int = 148, unknown: int = 19) -> Path:
    """Gives the path of the known bars' table. `queries.csv` beside it has the truth about the others."""
    _write(bars.specimens(unknown, "queries/unknown", np.random.default_rng(3)), folder / "queries.csv")
    return _write(bars.specimens(known, "images/bar", np.random.default_rng(2)), folder / "labels.csv")


def _write(images: Iterable[tuple[np.ndarray, dict[str, object]]], table: Path) -> Path:
    rows = []
    for pixels, row in images:
        path = table.parent / str(row["file"])
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
        rows.append(row | {"simulated": True})
    write_table([list(rows[0]), *(list(row.values()) for row in rows)], table)
    return table
