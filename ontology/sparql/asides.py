"""Statements in a filter that are about a property's value and not about the image, as in `?site rdfs:label ?name`.

Oxigraph can try those on each distinct value, which is far quicker than on each image.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ontology.sparql.plan import NeedsOxigraphError, Sifted
from ontology.sparql.query import Query
from ontology.sparql.tokens import Token


class Aside(NamedTuple):
    text: str
    variables: frozenset[str]
    reads_graph: bool

    @classmethod
    def of(cls, query: Query, tokens: Sequence[Token], parameters: Collection[str]) -> "Aside":
        """A FILTER, or triple patterns."""
        variables = frozenset(token.text[1:] for token in tokens if token.kind == "variable") - set(parameters)
        reads_graph = tokens[0].keyword != "FILTER" or any(token.keyword == "EXISTS" for token in tokens)
        return cls(query.text[tokens[0].start : tokens[-1].end], variables, reads_graph)


def sifted(asides: Sequence[Aside], value_variables: Collection[str], taken: set[str]) -> dict[str, Sifted]:
    """The test that the asides make of each value. They may join nothing else; their own variables become `taken`."""
    tests, left = {}, list(asides)
    for variable in value_variables:
        own, linked = list[Aside](), {variable}
        while more := [each for each in left if each.variables & linked]:
            own, left = own + more, [each for each in left if each not in more]
            linked.update(*(each.variables for each in more))
        if linked & taken != {variable}:
            raise NeedsOxigraphError
        taken |= linked
        if own:
            text = " .\n".join(each.text for each in own)
            tests[variable] = Sifted(variable, text, any(each.reads_graph for each in own))
    if left:
        raise NeedsOxigraphError
    return tests
