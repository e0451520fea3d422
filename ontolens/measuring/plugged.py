"""Users' own metrics in a collection.

They share the built-in ones' source, so they too go when an image changes, and travel in an export. The `ol:method`
of each names its version. An image that cannot have a value gets a statement that it has none.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from pyroaring import BitMap

from ontolens.batches import batched
from ontolens.computed import METRICS, store
from ontolens.images.reading import Raster
from ontolens.measuring.computing import PLUGINS_MEMO, Recipe, compute, scene_of
from ontolens.measuring.stored import images_without, plugged_methods
from ontolens.plugins import registry
from ontolens.plugins.plugin import Plugin, blaming
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontolens.storage.writer import Writer
from ontology import terms
from ontology.namespaces import OWN

_NO_VALUE = 0


class PluggedMetric:
    def __init__(self, plugin: Plugin) -> None:
        self.shown, self.prop = f":{plugin.name}", f"<{OWN}{plugin.name}>"
        self.method = f"plug-in, version {plugin.version}"
        self.recipe = Recipe(
            f"{plugin.name} {plugin.version}", f"Measuring {self.shown}", partial(_value, plugin), PLUGINS_MEMO
        )

    def due(self, reader: Reader) -> BitMap:
        """The images that this version has not measured."""
        is_current = plugged_methods(reader).get(self.prop) == self.method
        return images_without(reader, self.prop if is_current else None)

    def is_taken(self, reader: Reader) -> bool:
        """Whether its name means something else in this collection."""
        if self.prop in plugged_methods(reader):
            return False
        lexicon = reader.lexicon()
        return bool(reader.count_with(self.prop, 1)) or (self.prop in lexicon and self.prop not in lexicon.properties)

    def store(self, writer: Writer, rows: Iterable[tuple[int, list[float | None]]]) -> list[str]:
        """Gives notes for the user."""
        undefined = BitMap()

        def noted() -> Iterator[tuple[int, list[float | None]]]:
            for image, row in rows:
                if row == [None]:
                    undefined.add(image)
                yield image, row

        notes = store(writer, METRICS, {self.prop: self.method}, noted(), complete=False)
        for batch in batched(undefined):
            writer.state(METRICS, {(image, writer.intern(self.prop)): (_NO_VALUE,) for image in batch})
        return notes


def _value(plugin: Plugin, raster: Raster, image: ImageRecord) -> ArrayLike:
    scene = scene_of(raster, image)
    with blaming(image.name):
        return np.array([None if scene.is_empty else plugin.number(scene)], np.float64)


def plugged_metrics(reader: Reader) -> tuple[list[PluggedMetric], list[str]]:
    """Those that can be computed for this collection, and notes on the others."""
    found = [PluggedMetric(plugin) for name in registry.names("metric") if (plugin := registry.find("metric", name))]
    taken = [each for each in found if each.is_taken(reader)]
    absent = plugged_methods(reader).keys() - {each.prop for each in found}
    return [each for each in found if each not in taken], [
        *(f"Left out the metric {each.shown}, since the collection has its own. Rename the metric." for each in taken),
        *(
            f"The metric {reader.lexicon().compact(prop)} is not plugged in, and its stored values stay."
            f" To measure it, {registry.HOW_TO_PLUG_IN}."
            for prop in sorted(absent)
        ),
    ]


def plugged_values(
    reader: Reader, images: Sequence[ImageRecord], cache: Path
) -> Iterator[tuple[str, str, list[float]]]:
    """Each one's name, method and values, with NaN for a gap. One that is not plugged in gives those stored."""
    stored = plugged_methods(reader)
    for metric in plugged_metrics(reader)[0]:
        stored.pop(metric.prop, None)
        found = compute(metric.recipe, images, reader.root, cache).values
        yield metric.shown, metric.method, [found[each.id][0] if each.id in found else np.nan for each in images]
    annotations = reader.annotations(image.id for image in images) if stored else {}
    for prop, method in stored.items():
        values = (next(map(terms.to_python, annotations[image.id].get(prop, ())), None) for image in images)
        yield reader.lexicon().compact(prop), method, [each if isinstance(each, float) else np.nan for each in values]
