"""The annotations as a table, with a row for each image."""

from collections.abc import Iterator
from pathlib import Path

from ontolens.annotating.key_column import EXPORTED_NAME, EXPORTED_WINDOW
from ontolens.cache.view import View
from ontolens.files import Locator, located
from ontolens.storage.records import ImageRecord
from ontology import namespaces as ns
from ontology.lexicon import Lexicon
from ontology.terms import Term, is_literal


def image_rows(view: View, path: Path) -> Iterator[list[object]]:
    """Terms share a cell. Several literals get a column each, since any separator could be part of one."""
    lexicon, images = view.lexicon, view.reader.all_images()
    annotations = view.reader.annotations(image.id for image in images)
    widths: dict[Term, int] = {}
    cells: dict[tuple[Term, ...], list[object]] = {}
    for values in annotations.values():
        for prop, found in values.items():
            if (key := (prop, *found)) not in cells:
                cells[key] = _cells(lexicon, prop, found)
                widths[prop] = max(widths.get(prop, 0), len(cells[key]))
    has_files = any(image.path for image in images)
    has_chips = any(image.chip for image in images)
    headings = [lexicon.heading(prop) for prop, width in widths.items() for _ in range(width)]
    yield [EXPORTED_NAME, *[lexicon.compact(ns.FILE_PATH)] * has_files, *headings, *[EXPORTED_WINDOW] * has_chips]

    from_export = Locator(path.resolve().parent)

    def file_of(image: ImageRecord) -> list[object]:
        return [from_export.stored(located(view.reader.root, image.path))] if image.path else []

    for image in images:
        row = [image.name, *file_of(image)]
        for prop, width in widths.items():
            filled = cells.get((prop, *annotations[image.id].get(prop, ())), [])
            row += filled + [None] * (width - len(filled))
        yield row + [image.window.size_text if image.window else None] * has_chips


def _cells(lexicon: Lexicon, prop: Term, values: list[Term]) -> list[object]:
    if not lexicon.takes_terms(prop) or any(map(is_literal, values)):
        return [lexicon.plain(each) for each in values]

    def written(term: Term) -> str:
        label = lexicon.label(term)
        is_clear = lexicon.terms_called(label, prop) == [term] and (len(values) == 1 or not {";", "|"} & set(label))
        return label if is_clear else lexicon.compact(term)

    return ["; ".join(sorted(map(written, values)))]
