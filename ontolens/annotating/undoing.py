"""Edits that can be taken back one by one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ontolens.annotating.from_values import edit
from ontolens.batches import batched
from ontolens.scratch import Spool
from ontolens.storage.queries import IN_LIST, as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord, Source, SourceKind
from ontolens.storage.writer import Writer
from ontology.terms import Triple

_Key = tuple[int, int]  # An image and a property.
_Values = frozenset[int]  # Empty where an edit cleared the property.

_EDITS, _DEFINITIONS = Source(SourceKind.EDIT), Source(SourceKind.DEFINITIONS)
_OF_SOURCE = "source = (SELECT id FROM sources WHERE kind = ? AND name = ?)"


class _Change(NamedTuple):
    key: _Key
    before: _Values | None
    """None if there was no edit, so that the files' values held."""
    after: _Values


class Undo(NamedTuple):
    changes: Spool[_Change]
    definitions: Spool[Triple]
    """All, as they were. A term goes with its last use, and may have to come back."""
    moved: list[Triple]
    """The old places of the taxa that the edit moved."""


def edit_undoably(writer: Writer, images: Sequence[ImageRecord], values: Mapping[str, object]) -> Undo:
    ids = [image.id for image in images]
    before, definitions = _edits(writer, ids), _definitions(writer)
    edit(writer, images, values)
    after = (each for batch in batched(ids) for each in _edits(writer, batch).items())
    changes = Spool(_Change(key, before.get(key), now) for key, now in after if now != before.get(key))
    return Undo(changes, Spool(definitions), list(definitions - _definitions(writer)))


def undo_edit(writer: Writer, undo: Undo) -> int:
    """A value that has been edited again since stays. Gives the number of images changed."""
    now = _edits(writer, {each.key[0] for each in undo.changes})
    changes = [each for each in undo.changes if now.get(each.key) == each.after]
    if changes:
        defined = {subject for subject, _, _ in _definitions(writer)}
        lost = [triple for triple in undo.definitions if triple[0] not in defined]
        writer.add(_DEFINITIONS, lost)  # Those that nothing needs go again at the end of the write.
        writer.replace(_DEFINITIONS, undo.moved, complete=False)
        writer.state(_EDITS, {key: before for key, before, _ in changes if before is not None})
        writer.retract(_EDITS, (key for key, before, _ in changes if before is None))
    return len({each.key[0] for each in changes})


def _edits(reader: Reader, images: Iterable[int]) -> dict[_Key, _Values]:
    sql = f"SELECT subject, predicate, object FROM triples WHERE {_OF_SOURCE} AND subject {IN_LIST}"
    found: dict[_Key, _Values] = {}
    for image, prop, value in reader.rows(sql, *_EDITS, as_json(images)):
        found[image, prop] = found.get((image, prop), frozenset()) | ({value} - {0})
    return found


def _definitions(reader: Reader) -> set[Triple]:
    sql = f"""SELECT s.text, p.text, o.text FROM json_each(?) j CROSS JOIN triples ON subject = j.value
        CROSS JOIN terms s ON s.id = subject CROSS JOIN terms p ON p.id = predicate CROSS JOIN terms o ON o.id = object
        WHERE {_OF_SOURCE}"""
    return set(reader.rows(sql, as_json(reader.resource_ids()), *_DEFINITIONS))
