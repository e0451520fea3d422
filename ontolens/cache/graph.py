"""The Oxigraph store, whose default graph holds every triple once. ol:inferred repeats the inferred ones."""

from pathlib import Path

from ontolens.cache.generations import Base, current
from ontolens.storage.reader import Reader
from ontology.sparql.store import build_store

# Removing a subject from the store costs several times as much as loading it.
_MOST_CHANGED_SHARE = 0.2


def load_graph(reader: Reader, *, private: bool = False) -> Path:
    def build(path: Path, base: Base | None) -> None:
        changed = reader.changed_since(base.revision) if base else []
        if base is None or len(changed) > 100 + _MOST_CHANGED_SHARE * reader.image_count():
            build_store(path, None, (), reader.triples(inferred=True), reader.inferred())
        else:
            subjects = reader.texts(changed).values()
            build_store(path, base.path, subjects, reader.triples(changed, inferred=True), reader.inferred(changed))

    return current("graph", reader, build, Path, private=private)
