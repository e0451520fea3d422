"""The `ol:` vocabulary, which every collection holds."""

from collections.abc import Container, KeysView
from functools import cache
from pathlib import Path
from zlib import crc32

from ontology.namespaces import CLASS, IMAGE, TYPE
from ontology.rdf_files import read_rdf
from ontology.terms import Triple

PATH = Path(__file__).with_name("vocabulary.ttl")


@cache
def triples() -> KeysView[Triple]:
    """In the file's order, which is that in which its properties are shown."""
    return dict.fromkeys(read_rdf(PATH).triples).keys()


def is_within(statements: Container[Triple]) -> bool:
    """Whether triples include the vocabulary, as those of an export do."""
    return (IMAGE, TYPE, CLASS) in statements


def fingerprint() -> int:
    """Changes when the vocabulary does."""
    return crc32(PATH.read_text(encoding="utf-8").encode())
