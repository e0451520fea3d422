"""Taking a query's tokens apart into groups, patterns and SELECTs. Nothing here checks the syntax."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ontology.sparql.tokens import CLOSING, OPENING, Token

Tokens = Sequence[Token]

TRIPLES, GROUP = "triples", "group"
JOINS = (TRIPLES, GROUP, "VALUES", "GRAPH")  # The order of these parts does not matter.

_ENDING_IN_BRACES = ("OPTIONAL", "MINUS", "VALUES", "GRAPH", "SERVICE", "LATERAL")
_PART_STARTS = ("{", "FILTER", "BIND", *_ENDING_IN_BRACES)


class Pattern(NamedTuple):
    """A triple pattern whose predicate is no path."""

    subject: Token
    predicate: Token
    value: Tokens


class Part(NamedTuple):
    """One thing in a group. `kind` is TRIPLES (of one predicate), GROUP (UNIONs too), or else its keyword."""

    kind: str
    tokens: Tokens

    @property
    def variables(self) -> set[str]:
        """Blank node labels count, since they join patterns too."""
        named = {token.text[1:] for token in self.tokens if token.kind == "variable"}
        return named | {token.text for token in self.tokens if token.text.startswith("_:")}

    @property
    def patterns(self) -> list[Pattern]:
        if self.kind != TRIPLES or len(self.tokens) < 3:
            return []
        subject, predicate, *values = self.tokens
        if "symbol" in (subject.kind, predicate.kind) or values[0].text in ("/", "|", "*", "+", "?"):
            return []
        return [Pattern(subject, predicate, value) for value in split(values, ",")]


class Select(NamedTuple):
    head: Tokens
    opening: Token
    """The brace that begins the body."""
    body: Tokens
    modifiers: Tokens
    tokens: Tokens


def written(tokens: Tokens) -> str:
    """On one line, without comments."""
    spaced = (" " * (before.end != token.start) + token.text for before, token in pairwise(tokens))
    return tokens[0].text + "".join(spaced) if tokens else ""


def joined(parts: Sequence[Part]) -> str:
    return " . ".join(written(part.tokens) for part in parts)


def past(tokens: Tokens, start: int) -> int:
    """The position after the token at `start`, or after the bracket that closes it."""
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position].text in OPENING) - (tokens[position].text in CLOSING)
        if depth <= 0:
            return position + 1
    return len(tokens)


def find(tokens: Tokens, start: int, *keywords: str) -> int:
    """The position of the next of these that is in no bracket, or else the end."""
    while start < len(tokens) and tokens[start].keyword not in keywords:
        start = past(tokens, start)
    return min(start, len(tokens))


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    pieces, start = [], 0
    while start < len(tokens):
        end = find(tokens, start, separator)
        pieces.append(tokens[start:end])
        start = end + 1
    return pieces


def parts_of(body: Tokens) -> list[Part]:
    """The parts of a group, given without its braces."""
    if body and body[0].keyword == "SELECT":
        return [Part(GROUP, [Token("symbol", "{", -2), *body, Token("symbol", "}", -2)])]
    parts, start = [], 0
    while start < len(body):
        keyword, end = body[start].keyword, _end_of_part(body, start)
        tokens = body[start:end]
        if keyword in _PART_STARTS:
            parts.append(Part(GROUP if keyword == "{" else keyword, tokens))
        elif tokens[0].kind != "symbol":
            parts += [Part(TRIPLES, [tokens[0], *each]) for each in split(tokens[1:], ";") if each]
        elif keyword != ".":
            parts.append(Part(TRIPLES, tokens))
        start = end
    return parts


def _end_of_part(body: Tokens, start: int) -> int:
    keyword = body[start].keyword
    if keyword == ".":
        return start + 1
    if keyword in ("FILTER", "BIND"):
        return past(body, find(body, start, "(", "{"))
    if keyword not in _PART_STARTS:
        return find(body, start, ".", *_PART_STARTS)
    end = past(body, find(body, start, "{"))
    while keyword == "{" and end < len(body) and body[end].keyword == "UNION":
        end = past(body, end + 1)
    return end


def groups_in(tokens: Tokens) -> Iterator[tuple[Tokens, Tokens]]:
    """For each outermost pair of braces that is in no other bracket: the two tokens before it, and its content."""
    start = 0
    while (start := find(tokens, start, "{")) < len(tokens):
        end = past(tokens, start)
        yield tokens[max(0, start - 2) : start], tokens[start + 1 : end - 1]
        start = end


def as_select(tokens: Tokens) -> Select | None:
    opening = find(tokens, 0, "{")
    if opening == len(tokens) or tokens[0].keyword != "SELECT":
        return None
    end = past(tokens, opening)
    return Select(tokens[1:opening], tokens[opening], tokens[opening + 1 : end - 1], tokens[end:], tokens)
