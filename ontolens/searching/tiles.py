"""A search as captioned pictures, for sheets and notebooks."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from ontolens.cache.view import View
from ontolens.images.thumbnails import Thumbnails
from ontolens.searching.hits import Annotations, Hit, QueryImage, as_text, shown_annotations
from ontolens.storage.records import ImageRecord, short_name
from ontology.lexicon import Lexicon
from ontology.namespaces import OL, SIMULATED

_MOST_ANNOTATIONS = 6


class Tile(NamedTuple):
    picture: Image.Image | None
    title: str
    name: str
    lines: list[str]
    is_query: bool

    @property
    def short_name(self) -> str:
        return short_name(self.name)


class Panel(NamedTuple):
    queries: list[Tile]
    hits: list[Tile]
    is_simulated: bool


def panel(view: View, queries: Sequence[QueryImage], hits: Sequence[Hit], details: set[str]) -> Panel:
    """The captions leave out the properties in `details`."""
    reader, lexicon, thumbnails = view.reader, view.lexicon, Thumbnails(view)
    stored = reader.annotations(query.record.id for query in queries if query.record)
    asked = [shown_annotations(stored[query.record.id], lexicon) if query.record else {} for query in queries]
    images = [
        *zip((query.name for query in queries), asked, strict=True),
        *((hit.name, hit.annotations) for hit in hits),
    ]
    simulated = lexicon.heading(SIMULATED)
    shown = _telling_properties(images, lexicon, {simulated, *details})

    def lines(annotations: Annotations) -> list[str]:
        return [f"{prop}: {as_text(annotations[prop])}" for prop in shown if prop in annotations]

    def picture_of(image: ImageRecord | None) -> Image.Image | None:
        return thumbnails.of_image(image) if image else None

    def query_tile(query: QueryImage, annotations: Annotations) -> Tile:
        picture = thumbnails.of_picture(query.picture) if query.picture else picture_of(query.record)
        return Tile(picture, "Query", query.name, lines(annotations), is_query=True)

    def hit_tile(hit: Hit) -> Tile:
        title = f"{hit.rank}  ·  distance {hit.distance:#.4g}"
        return Tile(picture_of(reader.image_named(hit.name)), title, hit.name, lines(hit.annotations), is_query=False)

    is_simulated = bool(set(view.simulated_scores) - details) or any(each.get(simulated) is True for _, each in images)
    return Panel(list(map(query_tile, queries, asked)), list(map(hit_tile, hits)), is_simulated)


def _telling_properties(images: Sequence[tuple[str, Annotations]], lexicon: Lexicon, unwanted: set[str]) -> list[str]:
    """Those that fit a caption: the vocabulary's first, and last the identifiers, which differ on every tile."""
    ours = {lexicon.heading(prop) for prop in lexicon.properties if prop.startswith(OL, 1)}
    values: dict[str, set[str]] = {}
    for name, annotations in images:
        for prop, value in annotations.items():
            if prop not in unwanted and value != short_name(name):
                values.setdefault(prop, set()).add(as_text(value))
    ranked = sorted(
        values, key=lambda prop: (prop not in ours, len(values[prop]) > len(images) * 0.6, len(values[prop]) == 1)
    )
    return [prop for prop in values if prop in ranked[:_MOST_ANNOTATIONS]]
