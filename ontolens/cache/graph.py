"""The Oxigraph store, which holds every triple once, inferred ones included."""

from pathlib import Path

from ontolens.cache.generations import Base, current
from ontolens.storage.reader import Reader
from ontology.sparql.store import build_store

# Removing a subject from the store costs several times as much as loading it.
_MOST_CHANGED_SHARE = 0.2


def load_graph(cache: Path, reader: Reader) -> Path:
    def build(path: Path, base: Base | None) -> None:
        changed = reader.changed_since(base.revision) if base else []
        if base is None or len(changed) > 100 + _MOST_CHANGED_SHARE * reader.image_count():
            build_store(path, None, (), reader.triples(inferred=True))
        else:
            build_store(path, base.path, reader.texts(changed).values(), reader.triples(changed, inferred=True))

    return current(cache / "graph", reader, build, lambda path: path.resolve(strict=True))
