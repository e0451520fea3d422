"""The two indexes over a matrix of vectors. Each takes in new rows, and is fitted again when they have doubled."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ontolens.cache.generations import Base, NoRoomError, current, inherit, writing
from ontolens.cache.mapping import MappedFile, watched
from ontolens.cache.rows import load_image_ids, used_rows
from ontolens.storage.reader import Reader
from retrieval.axes import principal_axes
from retrieval.index import Singles
from retrieval.sketch import BLOCK, Sketch, Sketcher, stage_axes

if TYPE_CHECKING:
    from retrieval.approximate import ApproximateIndex

_GROWTH = 2
_BATCH = 8 * BLOCK


def load_sketch(name: str, reader: Reader, matrix: Singles, files: list[MappedFile]) -> Sketch | None:
    """None for vectors that gain nothing by one, and where there is no room for it."""

    def build(path: Path, base: Base | None) -> None:
        path.mkdir()
        if base and len(matrix) <= _GROWTH * _arrays(base.path / "axes")["fitted_rows"]:
            for each in base.path.iterdir():
                inherit(each, path / each.name)
            _extend_sketch(path, matrix, base.revision.row_count)
            return
        axes = principal_axes(matrix, used_rows(load_image_ids(reader)).rows)
        counts = np.array(stage_axes(axes), int)
        with writing(path / "axes") as file:
            directions = axes.directions[: counts.max(initial=0)]
            np.savez(file, centre=axes.centre, directions=directions, counts=counts, fitted_rows=len(matrix))
        _extend_sketch(path, matrix, 0)

    def open_(path: Path) -> Sketch | None:
        sketcher, padded = _sketcher(path), len(matrix) + -len(matrix) % BLOCK
        stages = [
            watched(np.memmap(path / str(width), "<f4", "r", shape=(padded, width)), files) for width in sketcher.widths
        ]
        return (
            Sketch(sketcher, matrix, stages[0].reshape(-1, sketcher.widths[0], BLOCK), stages[1:]) if stages else None
        )

    with suppress(NoRoomError):
        return current(name, reader, build, open_)
    return None


def _sketcher(folder: Path) -> Sketcher:
    arrays = _arrays(folder / "axes")
    return Sketcher(arrays["centre"], arrays["directions"], arrays["counts"].tolist())


def _extend_sketch(folder: Path, matrix: Singles, known: int) -> None:
    """The files hold whole blocks, so the last known one is written again."""
    sketcher = _sketcher(folder)
    if known == len(matrix) or not sketcher.counts:
        return
    with ExitStack() as files:
        opened = [files.enter_context(writing(folder / str(width), inherited=bool(known))) for width in sketcher.widths]
        for start in range(known - known % BLOCK, len(matrix), _BATCH):
            stages = [
                np.pad(each, ((0, -len(each) % BLOCK), (0, 0))) for each in sketcher(matrix[start : start + _BATCH])
            ]
            stages[0] = stages[0].reshape(-1, BLOCK, sketcher.widths[0]).transpose(0, 2, 1)
            for file, width, stage in zip(opened, sketcher.widths, stages, strict=True):
                file.seek(4 * width * start)
                file.write(stage.astype("<f4").tobytes())


def load_approximate(name: str, reader: Reader, matrix: Singles) -> "ApproximateIndex | None":
    """None where there is no room for it."""
    from retrieval.approximate import ApproximateIndex

    def open_(path: Path) -> ApproximateIndex:
        return ApproximateIndex(_arrays(path))

    def build(path: Path, base: Base | None) -> None:
        if base and base.revision.row_count == len(matrix):
            return inherit(base.path, path)
        index = base and open_(base.path)
        if index and len(matrix) <= _GROWTH * index.fitted_rows:
            index.extend(matrix, used_rows(load_image_ids(reader)))
        else:
            index = ApproximateIndex.of(matrix, used_rows(load_image_ids(reader)))
        with writing(path) as file:
            return np.savez(file, **index.arrays)

    with suppress(NoRoomError):
        return current(name, reader, build, open_)
    return None


def _arrays(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as stored:
        return dict(stored)
