"""Refusing the RDF files that would exhaust a parser, before one sees them."""

import re
from pathlib import Path

from ontology.xml_files import LineError

MOST_BYTES = 2 * 2**30
MOST_NESTING = 200  # Of JSON-LD and OWL/XML, whose parsers recurse.

_STRING = rb'"(?:[^"\\]|\\.)*+"'
_JSON_TOKEN = re.compile(_STRING + rb"|([\[{])|([\]}])", re.DOTALL)
_TURTLE_TOKEN = re.compile(
    rb'''(<<)|<[^<>\s]*+>|\\.|\#[^\r\n]*+|"""(?:[^"\\]|\\.|"(?!""))*+"""|'{3}(?:[^'\\]|\\.|'(?!''))*+'{3}'''
    rb"|'(?:[^'\\]|\\.)*+'|" + _STRING,
    re.DOTALL,
)


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise SyntaxError(f"it has {size / 2**30:,.1f} GiB, and the limit is {MOST_BYTES >> 30} GiB. Split it")


def check_nesting(depth: int) -> None:
    if depth > MOST_NESTING:
        raise SyntaxError(f"it nests more than {MOST_NESTING} deep, which is the limit")


def check_json(path: Path) -> None:
    depth = 0
    for token in _JSON_TOKEN.finditer(path.read_bytes()):
        if token.lastindex:
            check_nesting(depth := depth + (1 if token.lastindex == 1 else -1))


def check_turtle(path: Path) -> None:
    """Deeply nested triple terms crash Oxigraph, and none are supported."""
    content = path.read_bytes()
    for token in _TURTLE_TOKEN.finditer(content) if b"<<" in content else ():
        if token.lastindex:
            raise LineError(content[: token.start()].count(b"\n") + 1, "RDF 1.2 triple terms are not supported")
