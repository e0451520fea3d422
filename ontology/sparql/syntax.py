"""Finding where a query stops making sense.

Oxigraph reports how far its longest attempt read, which can be a keyword's length past the fault.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

import pyoxigraph

from ontology.sparql.tokens import scan

# Longer than any keyword, and then a character that ends no query: so nothing is ever evaluated.
_DEAD_END = " " * 40 + "\n\x01"


class Fault(NamedTuple):
    offset: int | None
    """Where the first token that cannot be there starts; None if every token can."""
    reason: str | None
    """A rule that was broken, where Oxigraph names one."""


def find_fault(text: str, prefixes: Mapping[str, str], error: SyntaxError) -> Fault:
    def is_hopeless(beginning: str) -> bool:
        try:
            pyoxigraph.Store().query(beginning + _DEAD_END, prefixes=dict(prefixes))
        except SyntaxError as attempt:
            line = re.match(r"error at (\d+):", str(attempt))
            return not line or int(line[1]) <= beginning.count("\n") + 1
        return False

    tokens = list(scan(text))
    first = bisect_left(tokens, True, key=lambda token: is_hopeless(text[: token.end]))
    reason = re.search(r"(?:expected|one of|,) ([A-Z]\w* \w[^,\[]+)", " ".join(str(error).split()))
    return Fault(tokens[first].start if first < len(tokens) else None, reason[1] if reason else None)
