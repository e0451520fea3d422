"""Building the on-disk Oxigraph stores that the worker reads.

Oxigraph allows no reader beside a writer, so a store is never changed once it is in use: each new
one starts as hard links to the files of the last.
"""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import pyoxigraph

from ontology.rdf_files import quads
from ontology.terms import Term, Triple

BULK_TRIPLES = 250_000  # Bounds the bulk loader's memory.
_FEW_TRIPLES = 2_000  # Below this a transaction is quicker than the bulk loader.


def build_store(path: Path, base: Path | None, forget: Iterable[Term], triples: Iterable[Triple]) -> None:
    """Make a store at `path`: `base` without what it says of the subjects in `forget`, plus `triples`."""
    if base is not None:
        pyoxigraph.Store.read_only(str(base)).backup(str(path))
    store = pyoxigraph.Store(str(path))
    for subject in forget:
        node = pyoxigraph.NamedNode(subject[1:-1]) if subject[0] == "<" else pyoxigraph.BlankNode(subject[2:])
        for quad in list(store.quads_for_pattern(node, None, None)):
            store.remove(quad)
    store.flush()
    remaining = iter(triples)
    while batch := list(islice(remaining, BULK_TRIPLES)):
        (store.extend if len(batch) < _FEW_TRIPLES else store.bulk_extend)(quads(batch))
    store.flush()  # Without this, the next backup silently loses the change.
