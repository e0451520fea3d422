"""Splitting a filter into conditions that can be counted one by one."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontology.sparql.query import IMAGE_VARIABLE, Filter
from ontology.sparql.structure import JOINS, Part, Pattern, as_select, groups_in, joined, parts_of

_PLAIN_HEAD = re.compile(rf"(?i:DISTINCT )?(\*|[?$]{IMAGE_VARIABLE})(?i: WHERE)?")
_MOST_PARTS = 100
_NO_CONDITIONS = ("OPTIONAL", "BIND")


class Step(NamedTuple):
    parts: list[Part]
    """A condition, after whatever leads up to it, such as a BIND or a pattern on something else."""
    alone: list[Part]
    """With the earlier parts that give its other variables their values."""
    so_far: list[Part]

    @property
    def text(self) -> str:
        return joined(self.parts)


def steps_of(query: Filter) -> list[Step]:
    """A SELECT with modifiers is one step, and so is a filter of very many parts."""
    select = None if query.is_pattern else as_select(query.body)
    is_plain = select and not select.modifiers and _PLAIN_HEAD.fullmatch(" ".join(each.text for each in select.head))
    parts = parts_of(select.body if select and is_plain else query.body)
    if len(parts) > _MOST_PARTS or not query.is_short:
        return [Step(parts, parts, parts)]
    parts = _filters_in_place(parts)
    ends = [
        end
        for end, part in enumerate(parts, 1)
        if part.kind not in _NO_CONDITIONS and _uses_image(_with_sources(parts[: end - 1], [part]))
    ]
    ends = [*ends[:-1], len(parts)]
    return [
        Step(parts[start:end], _with_sources(parts[:start], parts[start:end]), parts[:end])
        for start, end in zip([0, *ends], ends, strict=False)
    ]


def binds_image(parts: Sequence[Part]) -> bool:
    """Whether the parts say what ?image is before they test it."""
    first = next((part for part in parts if IMAGE_VARIABLE in part.variables), None)
    if first and first.kind == "BIND":
        return first.tokens[-2].text[1:] == IMAGE_VARIABLE
    return bool(first and first.kind in JOINS)


def positive_patterns(parts: Sequence[Part]) -> Iterator[Pattern]:
    """The triple patterns that a solution may have matched, at any depth."""
    for part in parts:
        yield from part.patterns
        if part.kind not in ("MINUS", "VALUES") and all(token.keyword != "NOT" for token in part.tokens[:2]):
            for _, content in groups_in(part.tokens):
                select = as_select(content)
                yield from positive_patterns(parts_of(select.body if select else content))


def _uses_image(parts: Sequence[Part]) -> bool:
    return any(IMAGE_VARIABLE in part.variables for part in parts)


def _filters_in_place(parts: list[Part]) -> list[Part]:
    """A FILTER holds for its whole group, so one that comes early moves to where its variables are all bound."""

    def place(position: int) -> tuple[int, int]:
        part = parts[position]
        if part.kind != "FILTER":
            return position, 0
        binders = [(n, each) for n, each in enumerate(parts) if each.kind not in ("FILTER", "MINUS")]
        sharing = [n for n, each in binders if each.variables & part.variables - {IMAGE_VARIABLE}]
        first_of_image = [n for n, each in binders if IMAGE_VARIABLE in each.variables][:1]
        return max([position, *sharing, *first_of_image]), 1

    return [parts[position] for position in sorted(range(len(parts)), key=place)]


def _with_sources(earlier: list[Part], own: list[Part]) -> list[Part]:
    """`own`, after the earlier parts that are joined to it by any variable but ?image."""
    variables = set[str]().union(*(part.variables for part in own)) - {IMAGE_VARIABLE}
    binders = {n: part for n, part in enumerate(earlier) if part.kind not in ("FILTER", "MINUS")}
    taken: set[int] = set()
    while more := {n for n, part in binders.items() if n not in taken and part.variables & variables}:
        taken |= more
        variables = variables.union(*(binders[n].variables for n in more)) - {IMAGE_VARIABLE}
    return [*(earlier[n] for n in sorted(taken)), *own]
