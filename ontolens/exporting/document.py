"""The whole collection as triples."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from complexity.judgments import WORDS
from ontolens.cache.view import View
from ontolens.exporting import bookkeeping as book
from ontolens.exporting.bookkeeping import described, node, olx
from ontolens.exporting.declarations import missing_declarations
from ontolens.exporting.marks import mark_triples
from ontolens.exporting.provenance import Provenance
from ontolens.exporting.settings import portable_settings
from ontolens.files import Locator, located
from ontolens.storage.judgments import all_judgments
from ontolens.storage.reader import Reader
from ontolens.storage.records import SourceKind
from ontology.terms import Triple

_IMAGES = """SELECT text, content_hash, page, chip, scale, reference, made_from
    FROM images CROSS JOIN terms USING (id) LEFT JOIN vectors ON image = id"""
_REMOVED = "SELECT text, name, content_hash, page, chip FROM removed CROSS JOIN terms USING (id)"
_NAMES = """SELECT id, text, name FROM (SELECT id, name FROM images UNION ALL SELECT id, name FROM removed)
    CROSS JOIN terms USING (id)
    WHERE id IN (SELECT left_image FROM judgments UNION SELECT right_image FROM judgments)"""


def prefixes(view: View) -> dict[str, str]:
    return view.lexicon.prefixes | {"olx": book.OLX}


def document(view: View, folder: Path, inferred: bool) -> Iterator[Triple]:
    """Paths are relative to `folder`."""
    reader, locator = view.reader, Locator(folder)

    def relative(stored: str) -> str:
        return locator.stored(located(reader.root, stored))

    provenance = Provenance(reader, relative)
    yield from described(book.EXPORT, "Export", format=book.FORMAT)
    yield from provenance.asserted()
    yield from provenance.marked(book.DECLARATIONS, missing_declarations(view))
    if inferred:
        yield from provenance.marked(SourceKind.INFERENCE, reader.inferred())
    yield from _images(reader)
    yield from _judgments(reader)
    yield from _sheets(reader, relative)
    yield from mark_triples(reader)
    for number, (key, value) in enumerate(portable_settings(reader), 1):
        yield from described(node("setting", number), "Setting", name=key, json=json.dumps(value))
    yield from provenance.sources()
    yield from book.definitions()


def _images(reader: Reader) -> Iterator[Triple]:
    for image, digest, page, chip, scale, reference, made_from in reader.rows(_IMAGES):
        identity = {"contentHash": digest} if digest else {"vectorHash": made_from}
        yield from described(image, None, **identity, page=page or None, window=chip, scale=scale, reference=reference)
    for image, name, digest, page, chip in reader.rows(_REMOVED):
        yield from described(image, "RemovedImage", name=name, contentHash=digest, page=page or None, window=chip)


def _judgments(reader: Reader) -> Iterator[Triple]:
    images = {number: (term, name) for number, term, name in reader.rows(_NAMES)}
    for number, study, state, corrected_by, vote in all_judgments(reader):
        subject = node("judgment", number)
        verdict = {"outcome": WORDS[vote.outcome], "drawn": vote.drawn, "simulated": bool(vote.simulated)}
        record = {"time": vote.time, "token": vote.token, "origin": vote.origin, "state": str(state)}
        yield from described(subject, "Judgment", number=number, study=study, rater=vote.rater, **verdict, **record)
        for side, image, written in (
            ("left", vote.left_image, vote.left_name),
            ("right", vote.right_image, vote.right_name),
        ):
            term, name = images[image]
            yield subject, olx(side), term
            if written != name:
                yield from described(subject, None, **{f"{side}Name": written})
        if corrected_by:
            yield subject, olx("correctedBy"), node("judgment", corrected_by)


def _sheets(reader: Reader, relative: Callable[[str], str]) -> Iterator[Triple]:
    for number, study, path, sheet, held in reader.rows("SELECT id, study, path, sheet, judgments FROM imports"):
        facts = {"number": number, "study": study, "name": relative(path), "sheet": sheet, "json": held}
        yield from described(node("sheet", number), "Sheet", **facts)
