"""The annotations as a table, with a row for each image."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from ontolens.annotating.key_column import EXPORTED_NAME, EXPORTED_WINDOW
from ontolens.batches import batched
from ontolens.cache.view import View
from ontolens.files import Locator, located
from ontolens.scratch import Spool
from ontology import namespaces as ns
from ontology.lexicon import Lexicon
from ontology.terms import Term, is_literal

_Image = tuple[str, str | None, dict[Term, list[object]], str | None]  # Its name, file, cells and window.
_MOST_REMEMBERED = 50_000


def image_rows(view: View, path: Path) -> Iterator[list[object]]:
    """Terms share a cell. Several literals get a column each, since any separator could be part of one."""
    reader, lexicon, from_export = view.reader, view.lexicon, Locator(path.resolve().parent)
    cells_of = lru_cache(_MOST_REMEMBERED)(partial(_cells, lexicon))
    widths: dict[Term, int] = {}

    def read(ids: list[int]) -> list[_Image]:
        annotations, found = reader.annotations(ids), []
        for image in reader.images_by_id(ids):
            cells = {prop: cells_of(prop, *values) for prop, values in annotations[image.id].items()}
            widths.update((prop, len(each)) for prop, each in cells.items() if len(each) > widths.get(prop, 0))
            file = image.path and from_export.stored(located(reader.root, image.path))
            found.append((image.name, file, cells, image.window.size_text if image.window else None))
        return found

    has_files, has_chips = (
        bool(reader.value(f"SELECT 1 FROM images WHERE {each} IS NOT NULL")) for each in ("path", "chip")
    )
    # The header is known only once all have been seen.
    images = Spool(chain.from_iterable(map(read, batched(reader.image_ids()))))
    headings = [lexicon.heading(prop) for prop, width in widths.items() for _ in range(width)]
    yield [EXPORTED_NAME, *[lexicon.compact(ns.FILE_PATH)] * has_files, *headings, *[EXPORTED_WINDOW] * has_chips]
    for name, file, cells, window in images:
        row: list[object] = [name, *[file] * has_files]
        for prop, width in widths.items():
            filled = cells.get(prop, [])
            row += filled + [None] * (width - len(filled))
        yield row + [window] * has_chips


def _cells(lexicon: Lexicon, prop: Term, *values: Term) -> list[object]:
    if not lexicon.takes_terms(prop) or any(map(is_literal, values)):
        return [lexicon.plain(each) for each in values]

    def written(term: Term) -> str:
        label = lexicon.label(term)
        is_clear = lexicon.terms_called(label, prop) == [term] and (len(values) == 1 or not {";", "|"} & set(label))
        return label if is_clear else lexicon.compact(term)

    return ["; ".join(sorted(map(written, values)))]
