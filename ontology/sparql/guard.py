"""Refusing SERVICE, which Oxigraph would follow over the network and has no switch for."""

import re
from collections.abc import Mapping

import pyoxigraph

from ontology.errors import OntologyError
from ontology.sparql.syntax import find_fault

_WORD = re.compile("service", re.IGNORECASE)
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})|\\U(000[0-9A-Fa-f]{5})")


def refuse_service(text: str, prefixes: Mapping[str, str]) -> None:
    """Let Oxigraph's own parser decide whether the word is used as a keyword.

    A copy in which the word is misspelt throughout means the same wherever the word is part of a
    string, comment or name. Where it is the keyword, the copy no longer parses. If the copy fails
    somewhere else, its SyntaxError is raised.
    """
    unescaped = _ESCAPE.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), text)
    uses = len(_WORD.findall(text))
    if len(_WORD.findall(unescaped)) > uses:
        raise OntologyError(r"The query spells SERVICE with a \u escape, which is refused. Write it plainly.")
    if uses:
        renamed = {_misspell(prefix): iri for prefix, iri in prefixes.items()}
        copy = _misspell(text)
        try:
            pyoxigraph.Store().query(copy, prefixes=renamed)
        except SyntaxError as error:
            offset = find_fault(copy, renamed, error).offset
            if offset is not None and _WORD.match(text, offset):
                raise OntologyError("SERVICE is refused: queries never reach the network.") from error
            raise


def _misspell(text: str) -> str:
    # The last letter stays, since it may be part of the next token; the length stays, so positions hold.
    return _WORD.sub(lambda word: f"{word[0][:3]}q{word[0][4:]}", text)
