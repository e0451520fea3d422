"""The `measure` operation."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pyroaring import BitMap

from complexity import metrics
from complexity.metrics import Metrics
from complexity.metrics.scene import CHIP_METRES
from ontolens.adding.add import catch_up_with_files
from ontolens.computed import METRICS, store
from ontolens.errors import OntolensError, counted, listed
from ontolens.measuring.computing import each_computed, of_scene, with_gaps
from ontolens.scratch import Spool
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontolens.storage.writer import Writer
from ontolens.workspace import Workspace
from ontology.namespaces import OL


@dataclass
class MeasureReport:
    measured: int
    unchanged: int
    methods: dict[str, str]
    """Each metric's parameters."""
    failed: list[str] = field(default_factory=list)
    """Why each unreadable file was left out."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        width, unchanged = max(map(len, self.methods)), f", {self.unchanged:,} unchanged" * bool(self.unchanged)
        methods = (f"  {name:<{width}}  {method}" for name, method in self.methods.items())
        return "\n".join([f"Measured {counted(self.measured, 'image')}{unchanged}.", *methods, *self.notes])


def stored_metrics(reader: Reader) -> Metrics:
    """With the sizes that the collection was last measured at."""
    return Metrics(**reader.setting("metrics", {}).get("sizes", {}))


def measure(workspace: Workspace, edge_kernel: float | None, lacunarity_window: float | None) -> MeasureReport:
    given = {"edge_kernel": edge_kernel, "lacunarity_window": lacunarity_window}
    sizes = {name: float(size) for name, size in given.items() if size is not None}
    for name, size in sizes.items():
        if not 0 < size < math.inf:
            raise OntolensError(f"--{name.replace('_', '-')} is a width in metres, and cannot be {size}.")
    notes, unreadable = catch_up_with_files(workspace.database, workspace.cache)
    with workspace.read() as view:
        reader = view.reader
        if not reader.value("SELECT 1 FROM images WHERE path IS NOT NULL"):
            raise OntolensError(f"{workspace.root} holds no image files to measure. Add some first.")
        chosen = Metrics(**asdict(stored_metrics(reader)) | sizes)
        setting = {"sizes": asdict(chosen), "version": metrics.VERSION}
        is_current = reader.setting("metrics") == setting
        due = Spool(reader.each_image(reader.unmeasured_images() if is_current else reader.image_ids()))
    # The slow part keeps no one else from writing.
    deque(each_computed(of_scene(chosen), due, workspace.root, workspace.cache, {}), maxlen=0)

    with workspace.write("measure") as writer:
        if writer.setting("metrics") != setting:
            writer.withdraw(METRICS)
            writer.set_setting("metrics", setting)
        report = _store_due(writer, chosen, workspace.cache)
    report.notes[:0], report.failed = notes, report.failed or unreadable
    return report


def _store_due(writer: Writer, chosen: Metrics, cache: Path) -> MeasureReport:
    due, methods = Spool(writer.each_image(writer.unmeasured_images())), chosen.methods()
    faults, measured, undefined = dict[str, None](), BitMap(), Counter[str]()

    def rows() -> Iterator[tuple[int, list[float | None]]]:
        for image, values in each_computed(of_scene(chosen), due, writer.root, cache, faults):
            measured.add(image.id)
            if None in (row := with_gaps(values)):
                undefined.update(name for name, value in zip(methods, row, strict=True) if value is None)
            yield image.id, row

    notes = store(writer, METRICS, {f"<{OL}{name}>": text for name, text in methods.items()}, rows(), complete=False)
    unchanged = writer.image_count() - len(due)
    if faults and not (measured or unchanged):
        raise OntolensError(listed(list(faults), "\n  "))
    writer.record_measured(measured)
    notes += size_notes((image for image in due if image.id in measured), chosen)
    if gaps := [f"{name} of {undefined[name]:,}" for name in methods if undefined[name]]:
        notes.append(f"Left out, since the images are blank or smaller than the kernel: {', '.join(gaps)}.")
    shown = {f"ol:{name}": text for name, text in methods.items()}
    return MeasureReport(len(measured), unchanged, shown, list(faults), notes)


def size_notes(images: Iterable[ImageRecord], chosen: Metrics) -> list[str]:
    notes, sizes = [], Counter(image.pixel_size for image in images)
    if unknown := sizes[None]:
        notes.append(
            f"The pixel size of {counted(unknown, 'image')} is unknown, so the shorter side stands for"
            f" {CHIP_METRES:g} m, and the edge kernel is {100 * chosen.edge_kernel / CHIP_METRES:g}% of it."
            " `add --pixel-size` gives true metres."
        )
    if coarse := sum(count for size, count in sizes.items() if (size or 0) * 3 > chosen.edge_kernel + 1e-9):
        notes.append(f"In {counted(coarse, 'image')} the edge kernel would be under 3 pixels, and is 3 pixels.")
    return notes
