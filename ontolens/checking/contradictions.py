"""Statements that cannot all be true."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from ontolens.cache.view import View
from ontolens.checking.problems import Finding, Problem, Wording
from ontology import namespaces as ns
from ontology import terms
from ontology.reasoning.core import Core
from ontology.reasoning.data_ranges import value_of
from ontology.reasoning.schema import Schema, owl
from ontology.terms import Term


def contradictions(view: View, core: Core) -> Iterator[Problem]:
    words = Wording(view)
    yield from _several_values(view, core, words)
    yield from _disjoint_types(view, core.schema, words)
    apart = _pairs(core.schema, "differentFrom", "AllDifferent")
    apart += [(one, other) for one, others in view.reader.statements(owl("differentFrom")).items() for other in others]
    for one, other in sorted({tuple(sorted(pair)) for pair in apart}):
        if other in core.rules.same.get(one, ()):
            message = f"is both the same as {words.name(other)} and different from it"
            said = [(each, two) for each in (ns.SAME_AS, owl("differentFrom")) for two in (one, other)]
            yield Problem(Finding.CONTRADICTION, words.name(one), message, _stated(words, [one, other], said))


def _stated(words: Wording, subjects: list[Term], pairs: list[tuple[Term, Term]]) -> list[str]:
    return sorted({each for subject in subjects for each in words.sources(subject, pairs)} - {"inference"})


def _pairs(schema: Schema, predicate: str, group: str) -> list[tuple[Term, Term]]:
    lists = [schema.one(each, owl("members"), owl("distinctMembers")) for each in schema.instances(owl(group))]
    lists += [parts for _, parts in schema.pairs(owl("disjointUnionOf")) if group == "AllDisjointClasses"]
    return [*schema.pairs(owl(predicate)), *(pair for each in lists for pair in combinations(schema.items(each), 2))]


def _several_values(view: View, core: Core, words: Wording) -> Iterator[Problem]:
    """Two terms are taken to be two things, unless one is the other or lies under it."""
    classes = view.lexicon.classes()  # One that is used as a value stands for any number of things.
    for prop in sorted(set(core.schema.instances(owl("FunctionalProperty"))) & view.predicates):
        for subject, values in view.reader.statements(prop, several=True).items():
            distinct = {value_of(each) if terms.is_literal(each) else each: each for each in sorted(values)}
            finest: list[Term] = []
            for value in sorted(distinct.values(), key=lambda each: -len(core.rules.ancestors(each))):
                finest += [value] * all(value not in core.rules.ancestors(each) for each in finest)
            if len(finest) > 1 and subject not in classes:
                message = f"has the {view.lexicon.heading(prop)} {words.names(finest)}, and can have only one"
                sources = words.sources(subject, [(prop, each) for each in finest])
                yield Problem(Finding.CONTRADICTION, words.name(subject), message, sources)


def _disjoint_types(view: View, schema: Schema, words: Wording) -> Iterator[Problem]:
    excludes: dict[Term, set[Term]] = defaultdict(set)
    opposed = [*_pairs(schema, "disjointWith", "AllDisjointClasses"), *schema.pairs(owl("complementOf"))]
    opposed += [
        (child, other)
        for child, parent in schema.pairs(ns.SUBCLASS_OF, owl("equivalentClass"))
        for other in schema.all(parent, owl("complementOf"))
    ]
    for one, other in [*opposed, (ns.NOTHING, ns.NOTHING)]:
        excludes[min(one, other)].add(max(one, other))
    concerned = set(excludes).union(*excludes.values())
    for subject, types in view.reader.statements(ns.TYPE, among=concerned).items():
        if clash := next(
            ([one, two] for one in sorted(types) for two in sorted(excludes.get(one, set()) & types)), None
        ):
            message = (
                f"is both {words.names(clash)}, which are disjoint" if clash[0] != clash[1] else "is in an empty class"
            )
            sources = words.sources(subject, [(ns.TYPE, each) for each in clash])
            yield Problem(Finding.CONTRADICTION, words.name(subject), message, sources)
