"""The Oxigraph store, whose default graph holds every triple once. ol:inferred repeats the inferred ones."""

from collections.abc import Iterator
from itertools import chain
from math import ceil
from pathlib import Path

from ontolens.batches import AT_ONCE, batched
from ontolens.cache.generations import Base, current
from ontolens.progress import track
from ontolens.storage.reader import Reader
from ontology.sparql.store import build_store
from ontology.terms import Triple

# Removing a subject from the store costs several times as much as loading it.
_MOST_CHANGED_SHARE = 0.2


def load_graph(reader: Reader, *, private: bool = False) -> Path:
    def build(path: Path, base: Base | None) -> None:
        changed = reader.changed_since(base.revision) if base else []
        if base is None or len(changed) > 100 + _MOST_CHANGED_SHARE * reader.image_count():
            build_store(path, None, (), _every_triple(reader), reader.inferred())
        else:
            subjects = reader.texts(changed).values()
            build_store(path, base.path, subjects, reader.triples(changed, inferred=True), reader.inferred(changed))

    return current("graph", reader, build, Path, private=private)


def _every_triple(reader: Reader) -> Iterator[Triple]:
    parts = ceil(reader.value("SELECT count(*) FROM triples") / AT_ONCE)
    doing = f"Building the SPARQL store that later queries reuse, {AT_ONCE:,} triples at a time"
    return chain.from_iterable(track(batched(reader.triples(inferred=True), AT_ONCE), parts, doing))
