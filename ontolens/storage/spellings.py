"""Finding the literals that differ from some words only in letter case or spacing, however many there are in all."""

import re
import unicodedata
from collections.abc import Iterator

from ontolens.storage.reader import Reader
from ontology.lexicon import fold
from ontology.terms import Term, lexical

_CHARACTER = re.compile(r"\\u.{4}|\\U.{8}|\\?.", re.DOTALL)  # As a term writes one.
_BETWEEN = "FROM terms WHERE text > CAST(? AS TEXT) AND text < CAST(? AS TEXT)"


def spellings(reader: Reader, words: str) -> Iterator[Term]:
    """The index of terms is walked as a trie, down every branch that could still become the words."""
    wanted, starts = _skeleton(words), ['"']
    while starts:
        start = starts.pop()
        for character in _continuations(reader, start):
            longer = start + character
            if character != '"':
                starts += [longer] * wanted.startswith(_skeleton(lexical(f'{longer}"')))
            elif fold(lexical(longer)) == fold(words):
                yield from reader.values(
                    "SELECT text FROM terms WHERE text >= ? AND text < CAST(? AS TEXT)", longer, _past(longer)
                )


def _continuations(reader: Reader, start: str) -> Iterator[str]:
    """Each character that follows `start` in some term."""
    after = start.encode()
    while text := reader.value(f"SELECT min(text) {_BETWEEN}", after, _past(start)):
        character = _CHARACTER.findall(text[len(start) : len(start) + 10])[0]
        yield character
        after = _past(start + character)


def _past(start: str) -> bytes:
    """It sorts after every text that begins so, since UTF-8 never has this byte."""
    return start.encode() + b"\xff"


def _skeleton(words: str) -> str:
    """Folded, and without the spaces and accents by which a later character could change an earlier one."""
    letters = unicodedata.normalize("NFKD", fold(words))
    return "".join(each for each in letters if not (each.isspace() or unicodedata.combining(each)))
