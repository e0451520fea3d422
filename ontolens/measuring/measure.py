"""The `measure` operation."""

import math
from dataclasses import asdict, dataclass, field

import numpy as np

from complexity import metrics
from complexity.metrics import Metrics
from complexity.metrics.scene import CHIP_METRES
from ontolens.adding.add import catch_up_with_files
from ontolens.computed import METRICS, store
from ontolens.errors import OntolensError, counted, listed
from ontolens.measuring.computing import compute, of_scene, with_gaps
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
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
        images = view.reader.all_images()
        if not any(image.path for image in images):
            raise OntolensError(f"{workspace.root} holds no image files to measure. Add some first.")
        chosen = Metrics(**asdict(stored_metrics(view.reader)) | sizes)
        setting = {"sizes": asdict(chosen), "version": metrics.VERSION}
        is_current = view.reader.setting("metrics") == setting
        due = view.reader.unmeasured_images() if is_current else images
    compute(of_scene(chosen), due, workspace.root, workspace.cache)  # The slow part keeps no one else from writing.

    with workspace.write("measure") as writer:
        if writer.setting("metrics") != setting:
            writer.withdraw(METRICS)
            writer.set_setting("metrics", setting)
        due = writer.unmeasured_images()
        values, faults = compute(of_scene(chosen), due, workspace.root, workspace.cache)
        if faults and not values and len(due) == writer.image_count():
            raise OntolensError(listed(faults, "\n  "))
        methods = chosen.methods()
        rows = ((image, with_gaps(row)) for image, row in values.items())
        notes += store(writer, METRICS, {f"<{OL}{name}>": text for name, text in methods.items()}, rows, complete=False)
        writer.record_measured(values)
        notes += size_notes([image for image in due if image.id in values], chosen)
        undefined = (~np.isfinite(np.reshape(list(values.values()), (-1, len(methods))))).sum(axis=0)
        if gaps := [f"{name} of {count:,}" for name, count in zip(methods, undefined, strict=True) if count]:
            notes.append(f"Left out, since the images are blank or smaller than the kernel: {', '.join(gaps)}.")
        shown = {f"ol:{name}": text for name, text in methods.items()}
        return MeasureReport(len(values), writer.image_count() - len(due), shown, faults or unreadable, notes)


def size_notes(images: list[ImageRecord], chosen: Metrics) -> list[str]:
    notes = []
    if unknown := sum(image.pixel_size is None for image in images):
        notes.append(
            f"The pixel size of {counted(unknown, 'image')} is unknown, so the shorter side stands for"
            f" {CHIP_METRES:g} m, and the edge kernel is {100 * chosen.edge_kernel / CHIP_METRES:g}% of it."
            " `add --pixel-size` gives true metres."
        )
    if coarse := sum((image.pixel_size or 0) * 3 > chosen.edge_kernel + 1e-9 for image in images):
        notes.append(f"In {counted(coarse, 'image')} the edge kernel would be under 3 pixels, and is 3 pixels.")
    return notes
