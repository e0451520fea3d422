"""One property's asserted values, read so that a million images need not each become Python objects."""

import json
from collections.abc import Iterable

from ontolens.storage.id_arrays import Ids, id_array
from ontolens.storage.queries import as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import SourceKind
from ontology.terms import Kind, Term

_SAID = f"predicate = ? AND active AND source IS NOT (SELECT id FROM sources WHERE kind = '{SourceKind.INFERENCE}')"
_TERMS = "CROSS JOIN terms ON terms.id = object"


def subjects(reader: Reader, prop: Term, *, numeric: bool = False) -> Ids:
    """Of each statement, or of each whose value is a number. They may repeat, and need not be images."""
    numbers = f"AND (SELECT number IS NOT NULL AND kind != {Kind.BOOLEAN} FROM terms WHERE terms.id = object)"
    return id_array(
        reader, f"SELECT subject AS id FROM triples WHERE {_SAID} {numbers * numeric}", reader.term_id(prop)
    )


def by_image(reader: Reader, prop: Term, among: Iterable[int] | None) -> dict[int, set[Term]]:
    """Of some images, or with None of all."""
    if among is None:
        return reader.asserted(prop)
    sql = f"""SELECT subject, text FROM json_each(?) j CROSS JOIN triples NOT INDEXED ON subject = j.value {_TERMS}
        WHERE {_SAID}"""
    found: dict[int, set[Term]] = {}
    for image, value in reader.rows(sql, as_json(among), reader.term_id(prop)):
        found.setdefault(image, set()).add(value)
    return found


def by_value(reader: Reader, prop: Term) -> dict[Term, list[int]]:
    """The images that have each value."""
    sql = f"""SELECT text, json_group_array(DISTINCT subject) FROM triples CROSS JOIN images ON images.id = subject
        {_TERMS} WHERE {_SAID} GROUP BY object"""
    return {value: json.loads(images) for value, images in reader.rows(sql, reader.term_id(prop))}
