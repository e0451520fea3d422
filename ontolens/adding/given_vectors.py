"""Adding vectors that users computed themselves."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from numpy.typing import ArrayLike

from ontolens.adding.report import AddReport
from ontolens.annotating.from_values import Columns, import_columns
from ontolens.annotating.options import TableOptions
from ontolens.errors import OntolensError, listed
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord, SourceKind, VectorRecord
from ontolens.storage.writer import Writer
from ontolens.vectors import checked_vectors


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

    earlier = [writer.image_named(name) for name in wanted]
    new_ids = iter(
        writer.put_images(ImageRecord(0, name) for name, known in zip(wanted, earlier, strict=True) if not known)
    )
    images = [known or ImageRecord(next(new_ids), name) for name, known in zip(wanted, earlier, strict=True)]
    report = AddReport(added=earlier.count(None), descriptor=GIVEN_VECTORS, total=writer.image_count())
    for image, known, vector in zip(images, earlier, matrix, strict=True):
        narrow = vector.astype("<f4", copy=False)
        data = (narrow if narrow is vector or (narrow == vector).all() else vector.astype("<f8")).tobytes()
        made_from = hashlib.sha256(data).hexdigest()[:32]
        if known and writer.made_from(image.id) == made_from:
            report.unchanged += 1
        else:
            writer.put_vector(image.id, VectorRecord(made_from, None, None, data))
    report.changed = len(images) - report.added - report.unchanged
    if annotations is not None:
        report.annotations = import_columns(writer, SourceKind.API, images, annotations, options)
    return report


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
