"""Telling a query's variables and names from its strings and comments.

No guard rests on this: Oxigraph alone decides what a query means.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ontology.errors import OntologyError
from ontology.terms import Term

MAX_LENGTH = 1_000_000
MAX_NESTING = 64
OPENING, CLOSING = ("(", "{", "["), (")", "}", "]")

_TOKEN = re.compile(
    r"""
      (?P<space>   [ \t\r\n]+ | \#[^\r\n]* )
    | (?P<string>  '{3}(?:[^'\\]|\\.|'(?!''))*+'{3} | "{3}(?:[^"\\]|\\.|"(?!""))*+"{3}
                 | '(?:[^'\\\r\n]|\\.)*+' | "(?:[^"\\\r\n]|\\.)*+" )
    | (?P<iri>     <(?![?$(])[^<>"{}|^`\x00-\x20]*> )
    | (?P<variable>[?$]\w+ )
    | (?P<name>    (?:[^\W\d][\w-]*+(?:\.[\w-]++)*+)?:(?:(?:[\w:%]|\\.)(?:\.*+(?:[\w:%-]|\\.))*+)? )
    | (?P<number>  [+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+ | [0-9]*\.[0-9]+ | [0-9]+) )
    | (?P<word>    \w+ )
    | (?P<symbol>  && | \|\| | [<>!]= | . )
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def keyword(self) -> str:
        return self.text.upper() if self.kind == "word" else self.text

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise OntologyError(f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    tokens, depth = [], 0
    for match in _TOKEN.finditer(text):
        if match.lastgroup != "space":
            token = Token(str(match.lastgroup), match.group(), match.start())
            tokens.append(token)
            depth += (token.text in OPENING) - (token.text in CLOSING)
            if depth > MAX_NESTING:
                raise OntologyError(f"The query nests brackets more than {MAX_NESTING} deep, which is the limit.")
    return tokens


def resource(token: Token, prefixes: Mapping[str, str]) -> Term | None:
    """The IRI that a token stands for, unchecked."""
    if token.kind == "iri":
        return token.text
    prefix, _, local = token.text.partition(":")
    if token.kind == "name" and prefix in prefixes:
        return "<" + prefixes[prefix] + local.replace("\\", "") + ">"
    return None
