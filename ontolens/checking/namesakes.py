"""Terms and properties that a table made, and that an imported ontology has too."""

from collections.abc import Iterator

from ontolens.storage.reader import Reader
from ontolens.storage.records import Source, SourceKind
from ontology import namespaces as ns
from ontology.lexicon import Lexicon
from ontology.terms import Term


def table_made(reader: Reader) -> set[Term]:
    """What only tables define. A term that the user has placed, or that an axiom speaks of, is not among them."""
    return reader.subjects_only_from(Source(SourceKind.DEFINITIONS))


def namesakes(reader: Reader, lexicon: Lexicon) -> Iterator[tuple[Term, str]]:
    """Each such term, with the rest of a sentence that says how to join the two."""
    for term in sorted(table_made(reader)):
        is_property, label = term in lexicon.properties, lexicon.label(term)
        found = (
            lexicon.properties_called(label)
            if is_property
            else lexicon.terms_called(label) + lexicon.locally_called(label)
        )
        if others := [each for each in found if not each.startswith((ns.OWN, ns.OL), 1)]:
            other = lexicon.compact(min(others))
            fix = (
                f"import its table again with --map '{label}={other}'"
                if is_property
                else f"annotate with --term '{label}={other}'"
            )
            yield term, f"came from a table, and is not the imported {other}. If it should be, {fix}"
