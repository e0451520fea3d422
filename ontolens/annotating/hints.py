"""Pointing out the new `:` columns that would do more under a property of the vocabulary."""

import shlex
from collections.abc import Iterator
from itertools import islice

from ontolens.annotating.columns import ColumnMap
from ontolens.storage.reader import Reader
from ontolens.tables.reading import Table
from ontology import namespaces as ns
from ontology.lexicon import Lexicon, fold
from ontology.terms import Term

_RANKS = ("kingdom", "phylum", "order", "family", "subfamily", "genus", "species", "subspecies")
_SAMPLE = 1000


def mapping_hints(reader: Reader, lexicon: Lexicon, table: Table, columns: ColumnMap) -> Iterator[str]:
    """Ask before the table is stored. A column gets a hint only while no image has its property."""
    filled = {*columns.properties.values(), *columns.hierarchies}
    new = [
        column
        for column, prop in columns.properties.items()
        if prop.startswith(ns.OWN, 1) and not reader.count_with(prop, 1)
    ]
    unfilled = sorted(each for each in lexicon.properties if each.startswith(ns.OL, 1) and each not in filled)
    for column in new:
        header, cells = table.header[column], set(islice(filter(None, table.cells(column)), _SAMPLE))
        for prop in filter(lexicon.takes_terms, unfilled):
            if all(_is_term_of(lexicon, prop, cell) for cell in cells):
                name = lexicon.compact(prop)
                yield f"{header} holds terms of {name}. To make it that, give --map {shlex.quote(f'{header}={name}')}."
    ranks = [table.header[column] for rank in _RANKS for column in new if fold(table.header[column]) == rank]
    if len(ranks) > 1 and ns.TAXON not in filled:
        yield f"To join the ranks into one taxon, give --map {','.join(ranks)}=ol:taxon."


def _is_term_of(lexicon: Lexicon, prop: Term, cell: str) -> bool:
    return any(lexicon.range(prop) in lexicon.kinds(term) for term in lexicon.terms_called(cell, prop))
