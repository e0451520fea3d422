"""Building the on-disk Oxigraph stores that the worker reads.

Oxigraph allows no reader beside a writer, so a store is never changed once it is in use: each new
one starts as hard links to the files of the last.
"""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import pyoxigraph

from ontology.namespaces import INFERRED
from ontology.terms import Term, Triple

BULK_TRIPLES = 250_000  # Bounds the bulk loader's memory.
_FEW_TRIPLES = 2_000  # Below this a transaction is quicker than the bulk loader.


def build_store(
    path: Path, base: Path | None, forget: Iterable[Term], triples: Iterable[Triple], inferred: Iterable[Triple]
) -> None:
    """Make a store at `path`: `base` without what it says of the subjects in `forget`, plus `triples`.

    Those go in the default graph, and `inferred` in the graph ol:inferred.
    """
    if base is not None:
        pyoxigraph.Store.read_only(str(base)).backup(str(path))
    store = pyoxigraph.Store(str(path))
    for subject in forget:
        node = pyoxigraph.NamedNode(subject[1:-1]) if subject[0] == "<" else pyoxigraph.BlankNode(subject[2:])
        for quad in list(store.quads_for_pattern(node, None, None)):
            store.remove(quad)
    store.flush()
    remaining = chain(_lines(triples, ""), _lines(inferred, INFERRED))
    loads = 0
    while batch := list(islice(remaining, BULK_TRIPLES)):
        _add(store, batch)
        loads += 1
    if base is None and loads > 1:  # Each load leaves files of its own, and every look-up would try them all.
        store.optimize()
    store.flush()  # Without this, the next backup silently loses the change.


def _add(store: pyoxigraph.Store, lines: list[str]) -> None:
    """Only `bulk_load` lets other threads run meanwhile, but it renames blank nodes."""
    if len(lines) >= _FEW_TRIPLES:
        store.bulk_load("".join(line for line in lines if "_:" not in line), pyoxigraph.RdfFormat.N_QUADS, lenient=True)
        lines = [line for line in lines if "_:" in line]
    quads = pyoxigraph.parse("".join(lines), pyoxigraph.RdfFormat.N_QUADS, lenient=True)
    (store.extend if len(lines) < _FEW_TRIPLES else store.bulk_extend)(quads)


def _lines(triples: Iterable[Triple], graph: Term) -> Iterable[str]:
    return (f"{subject} {predicate} {value} {graph} .\n" for subject, predicate, value in triples)
