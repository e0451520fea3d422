"""Which images hold work that a person did, and that could not be computed again."""

from collections.abc import Iterable

from ontolens.storage.queries import as_json
from ontolens.storage.reader import Reader
from ontolens.storage.records import USERS_SOURCES, SourceKind
from ontolens.storage.writer import JUDGED_IMAGES

_KINDS = tuple(map(str, (*USERS_SOURCES, SourceKind.SUGGESTIONS)))
_SAID = f"SELECT 1 FROM triples WHERE {{}} AND source IN (SELECT id FROM sources WHERE kind IN {_KINDS})"


def spoken_of(reader: Reader, images: Iterable[int]) -> set[int]:
    """Those of these images that have annotations, judgments or marks."""
    sql = f"""SELECT value FROM json_each(?) j WHERE EXISTS ({_SAID.format("subject = j.value")})
        OR EXISTS ({_SAID.format("predicate IN predicates AND object = j.value")}) OR value IN ({JUDGED_IMAGES})"""
    return set(reader.values(sql, as_json(images)))
