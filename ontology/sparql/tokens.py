"""Telling a query's variables and names from its strings and comments.

No guard rests on this: Oxigraph alone decides what a query means.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ontology.errors import OntologyError
from ontology.terms import Term

MAX_LENGTH = 1_000_000
MAX_TOKENS = 50_000
MAX_NESTING = 64
MAX_NAME_LENGTH = 4_000
OPENING, CLOSING = ("(", "{", "["), (")", "}", "]")

# No long stretch is read twice: so a string that is not closed is one token, and a prefix has at most 256 characters.
_TOKEN = re.compile(
    r"""
      (?P<space>   [ \t\r\n]+ | \#[^\r\n]* )
    | (?P<string>  '{3}(?:[^'\\]|\\.|'(?!''))*+'{3} | "{3}(?:[^"\\]|\\.|"(?!""))*+"{3}
                 | (?!'{3})'(?:[^'\\\r\n]|\\.)*+' | (?!"{3})"(?:[^"\\\r\n]|\\.)*+" )
    | (?P<unclosed>(?:'{3}|"{3}).* | ['"](?:[^\\\r\n]|\\.)*+ )
    | (?P<iri>     <(?![?$(])[^<>"{}|^`\x00-\x20]*+> )
    | (?P<variable>[?$]\w+ )
    | (?P<name>    (?:[^\W\d](?:\.?[\w-]){0,255}+)?:(?:(?:[\w:%]|\\.)(?:\.*+(?:[\w:%-]|\\.))*+)? )
    | (?P<number>  [+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)[eE][+-]?[0-9]+ | [0-9]*+\.[0-9]+ | [0-9]+) )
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


def scan(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        if match.lastgroup != "space":
            yield Token(str(match.lastgroup), match.group(), match.start())


def tokenize(text: str) -> list[Token]:
    """Of a user's text, which is held to the limits."""
    if len(text) > MAX_LENGTH:
        raise OntologyError(f"The query has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    if surrogate := re.search("[\ud800-\udfff]", text):
        raise OntologyError(f"The query holds {surrogate[0]!a}, which is not valid Unicode text.")
    tokens, depth = [], 0
    for token in scan(text):
        tokens.append(token)
        depth = max(0, depth + (token.text in OPENING) - (token.text in CLOSING))
        if depth > MAX_NESTING:
            raise OntologyError(f"The query nests brackets more than {MAX_NESTING} deep, which is the limit.")
        if len(tokens) > MAX_TOKENS:
            raise OntologyError(f"The query has more than {MAX_TOKENS:,} words and symbols, which is the limit.")
        if token.kind in ("name", "iri") and len(token.text) > MAX_NAME_LENGTH:
            raise OntologyError(
                f"{token.text[:40]}... is longer than {MAX_NAME_LENGTH:,} characters, which is the limit."
            )
    return tokens


def resource(token: Token, prefixes: Mapping[str, str]) -> Term | None:
    """The IRI that a token stands for, unchecked."""
    if token.kind == "iri":
        return token.text
    prefix, _, local = token.text.partition(":")
    if token.kind == "name" and prefix in prefixes:
        return "<" + prefixes[prefix] + local.replace("\\", "") + ">"
    return None
