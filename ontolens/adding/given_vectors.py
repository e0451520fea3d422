"""Adding vectors that users computed themselves."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from ontolens.adding.report import AddReport
from ontolens.annotating.from_values import Columns, import_columns
from ontolens.annotating.options import TableOptions
from ontolens.errors import OntolensError, listed
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord, SourceKind, VectorRecord
from ontolens.storage.writer import Writer
from ontolens.vectors import checked_vectors

_AT_ONCE = 2000


def add_vectors(
    writer: Writer, names: Iterable[str], vectors: ArrayLike, annotations: Columns | None, options: TableOptions
) -> AddReport:
    descriptor = writer.setting("descriptor", {"name": GIVEN_VECTORS})
    if descriptor["name"] != GIVEN_VECTORS:
        raise OntolensError(
            f"This collection describes its images with `{descriptor['name']}`, and other vectors would not be"
            " comparable. Give them a collection of their own."
        )
    matrix = checked_vectors(vectors, writer.setting("dimension"))
    wanted = _checked_names(names, len(matrix))
    writer.set_setting("descriptor", descriptor)
    writer.set_setting("dimension", matrix.shape[1])

    ids = writer.ids_named(wanted)
    earlier = writer.all_made_from(ids.values())
    new = [name for name in wanted if name not in ids]
    ids.update(zip(new, writer.put_images(ImageRecord(0, name) for name in new), strict=True))
    images = [ImageRecord(ids[name], name) for name in wanted]
    report = AddReport(added=len(new), descriptor=GIVEN_VECTORS, total=writer.image_count())
    for start in range(0, len(images), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        given = zip(images[part], _records(matrix[part]), strict=True)
        writer.put_vectors({image.id: each for image, each in given if earlier.get(image.id) != each.made_from})
    report.changed = sum(now != earlier[image] for image, now in writer.all_made_from(earlier).items())
    report.unchanged = len(images) - report.added - report.changed
    if annotations is not None:
        report.annotations = import_columns(writer, SourceKind.API, images, annotations, options)
    return report


def _records(matrix: np.ndarray) -> Iterator[VectorRecord]:
    """A vector is kept as float32 unless that would change it."""
    narrow = matrix.astype("<f4", copy=False)
    for vector, rounded, is_exact in zip(matrix, narrow, (narrow == matrix).all(axis=1), strict=True):
        data = (rounded if is_exact else vector.astype("<f8")).tobytes()
        yield VectorRecord(hashlib.sha256(data).hexdigest()[:32], None, None, data)


def _checked_names(names: Iterable[str], count: int) -> list[str]:
    if isinstance(names, set | frozenset):
        raise OntolensError("The names must be in the order of the vectors, and a set has no order.")
    wanted = [names] if isinstance(names, str) else list(names)
    if len(wanted) != count:
        raise OntolensError(f"There are {len(wanted):,} names for {count:,} vectors.")
    for name in wanted:
        if not isinstance(name, str) or not name or name != name.strip() or "\0" in name:
            raise OntolensError(f"A name must be text with no space at either end, and {name!r} is not.")
    if repeated := [name for name, times in Counter(wanted).items() if times > 1]:
        raise OntolensError(f"Each name may stand only once: {listed(repeated)}.")
    return list(map(str, wanted))
