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
from ontolens.measuring.computing import Recipe, each_computed, of_scene, with_gaps
from ontolens.measuring.plugged import PluggedMetric, plugged_metrics
from ontolens.measuring.stored import plugged_methods, stored_methods, withdraw_metrics
from ontolens.scratch import Spool
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontolens.storage.writer import Writer
from ontolens.workspace import Workspace
from ontology.namespaces import OL
from ontology.terms import Term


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

    __repr__ = __str__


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
        plugged, _ = plugged_metrics(reader)
        work = [(each.recipe, each.due(reader)) for each in plugged]  # These first, since they may fail.
        work.append(
            (of_scene(chosen), reader.unmeasured_images() if _is_current(reader, chosen) else reader.image_ids())
        )
        due = [(recipe, Spool(reader.each_image(images))) for recipe, images in work]
    for recipe, images in due:  # The slow part keeps no one else from writing.
        deque(each_computed(recipe, images, workspace.root, workspace.cache, {}), maxlen=0)

    with workspace.write("measure") as writer:
        report = _Storing(writer, workspace.cache).run(chosen)
    report.notes[:0], report.failed = notes, report.failed or unreadable
    return report


def _setting(chosen: Metrics) -> dict[str, object]:
    return {"sizes": asdict(chosen), "version": metrics.VERSION}


def _built_in(reader: Reader) -> set[Term]:
    return stored_methods(reader).keys() - plugged_methods(reader)


def _is_current(reader: Reader, chosen: Metrics) -> bool:
    """Whether the stored built-in metrics are today's, at these sizes."""
    return reader.setting("metrics") == _setting(chosen) and _built_in(reader) == set(_methods(chosen))


def _methods(chosen: Metrics) -> dict[Term, str]:
    return {f"<{OL}{name}>": method for name, method in chosen.methods().items()}


class _Storing:
    """The write. It finds its values in the cache, unless images have come or changed since they were computed."""

    def __init__(self, writer: Writer, cache: Path) -> None:
        self._writer, self._cache = writer, cache
        self._faults: dict[str, None] = {}
        self._due, self._measured, self._undefined = BitMap(), BitMap(), Counter[str]()

    def run(self, chosen: Metrics) -> MeasureReport:
        writer, (plugged, absent) = self._writer, plugged_metrics(self._writer)
        notes = self._store_built_in(chosen)
        for metric in plugged:
            notes += self._store_plugged(metric)
        unchanged = writer.image_count() - len(self._due)
        if self._faults and not (self._measured or unchanged):
            raise OntolensError(listed(list(self._faults), "\n  "))
        shown = {f"ol:{name}": text for name, text in chosen.methods().items()}
        shown |= {each.shown: each.method for each in plugged}
        return MeasureReport(len(self._measured), unchanged, shown, list(self._faults), notes + absent)

    def _store_built_in(self, chosen: Metrics) -> list[str]:
        writer = self._writer
        if not _is_current(writer, chosen):
            withdraw_metrics(writer, _built_in(writer))
            writer.rows("DELETE FROM measured")
            writer.set_setting("metrics", _setting(chosen))
        rows = self._rows(of_scene(chosen), writer.unmeasured_images(), metrics.NAMES)
        notes = store(writer, METRICS, _methods(chosen), rows, complete=False)
        writer.record_measured(self._measured)
        notes += size_notes(writer.each_image(self._measured), chosen)
        if gaps := [f"{name} of {self._undefined[name]:,}" for name in metrics.NAMES if self._undefined[name]]:
            notes.append(f"Left out, since the images are blank or smaller than the kernel: {', '.join(gaps)}.")
        return notes

    def _store_plugged(self, metric: PluggedMetric) -> list[str]:
        if plugged_methods(self._writer).get(metric.prop, metric.method) != metric.method:
            withdraw_metrics(self._writer, [metric.prop])
        notes = metric.store(self._writer, self._rows(metric.recipe, metric.due(self._writer), [metric.shown]))
        if count := self._undefined[metric.shown]:
            notes.append(f"{metric.shown} is undefined for {counted(count, 'image')}.")
        return notes

    def _rows(self, recipe: Recipe, due: BitMap, names: list[str]) -> Iterator[tuple[int, list[float | None]]]:
        self._due |= due
        images = Spool(self._writer.each_image(due))
        for image, values in each_computed(recipe, images, self._writer.root, self._cache, self._faults):
            self._measured.add(image.id)
            if None in (row := with_gaps(values)):
                self._undefined.update(name for name, value in zip(names, row, strict=True) if value is None)
            yield image.id, row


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
