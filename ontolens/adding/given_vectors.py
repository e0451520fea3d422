"""Adding vectors that users computed themselves."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from pyroaring import BitMap

from ontolens.adding.report import AddReport
from ontolens.annotating.from_values import Columns, import_columns
from ontolens.annotating.options import TableOptions
from ontolens.batches import batched
from ontolens.errors import OntolensError, listed
from ontolens.progress import track
from ontolens.scratch import Spool
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord, SourceKind, VectorRecord
from ontolens.storage.writer import Writer
from ontolens.vectors import checked_vectors

_VECTORS_AT_ONCE = 2000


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
    writer.set_setting("descriptor", descriptor)
    writer.set_setting("dimension", matrix.shape[1])

    report, images, seen = AddReport(descriptor=GIVEN_VECTORS), Spool[list[int]](), BitMap()
    for batch in batched(track(_checked_names(names, len(matrix)), len(matrix), "Storing vectors")):
        ids = writer.ids_named(batch)
        if repeated := [name for name, times in Counter(batch).items() if times > 1 or ids.get(name, 0) in seen]:
            raise OntolensError(f"Each name may stand only once: {listed(repeated)}.")
        earlier = writer.all_made_from(ids.values())
        new = [name for name in batch if name not in ids]
        ids.update(zip(new, writer.put_images(ImageRecord(0, name) for name in new), strict=True))
        given = zip(map(ids.__getitem__, batch), _records(matrix[len(images) :][: len(batch)]), strict=True)
        for some in batched(given, _VECTORS_AT_ONCE):
            due = {image: vector for image, vector in some if earlier.get(image) != vector.made_from}
            writer.put_vectors(due)
            report.changed += len(due.keys() & earlier.keys())
        report.added += len(new)
        seen.update(ids.values())
        images.extend([ids[name]] for name in batch)
    report.unchanged, report.total = len(images) - report.added - report.changed, writer.image_count()
    if annotations is not None:
        report.annotations = import_columns(writer, SourceKind.API, images, annotations, options)
    return report


def _records(matrix: np.ndarray) -> Iterator[VectorRecord]:
    """A vector is kept as float32 unless that would change it."""
    for start in range(0, len(matrix), _VECTORS_AT_ONCE):
        wide = matrix[start : start + _VECTORS_AT_ONCE].astype("<f8")
        narrow = wide.astype("<f4")
        for vector, rounded, is_exact in zip(wide, narrow, (narrow == wide).all(axis=1), strict=True):
            data = (rounded if is_exact else vector).tobytes()
            yield VectorRecord(hashlib.sha256(data).hexdigest()[:32], None, None, data)


def _checked_names(names: Iterable[str], count: int) -> Iterator[str]:
    if isinstance(names, set | frozenset):
        raise OntolensError("The names must be in the order of the vectors, and a set has no order.")
    wanted = Spool([names] if isinstance(names, str) else names)
    if len(wanted) != count:
        raise OntolensError(f"There are {len(wanted):,} names for {count:,} vectors.")
    for name in wanted:
        if not isinstance(name, str) or not name or name != name.strip() or "\0" in name:
            raise OntolensError(f"A name must be text with no space at either end, and {name!r} is not.")
        yield str(name)
