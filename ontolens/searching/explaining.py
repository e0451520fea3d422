"""How many images pass each condition of a filter, and why a hit does."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from ontolens.cache.view import View
from ontolens.searching.explanation import ConditionCount, Fact, Reason
from ontolens.searching.facts import Facts
from ontolens.searching.filtering import Selection, Where, filter_bits
from ontolens.searching.hits import Hits
from ontology import namespaces as ns
from ontology.sparql.column import Mask, unpacked
from ontology.sparql.columns import Evaluator
from ontology.sparql.plan import NeedsOxigraphError, Plan
from ontology.sparql.planner import plan_filter
from ontology.sparql.query import IMAGE_VARIABLE, Filter, Query, QuerySyntaxError
from ontology.sparql.steps import Step, binds_image, positive_patterns, steps_of
from ontology.sparql.structure import Part, joined
from ontology.terms import Term

_MOST_STEPS = 32  # Each may cost two queries.
_Solution = Mapping[str, Term]


def explained(view: View, selection: Selection, results: Sequence[Hits]) -> list[Hits]:
    facts, evaluator = Facts(view), Evaluator(view, {}, strict=False)
    where = selection.where and _Steps(selection.where, facts)
    counts, passed = [], view.images
    for condition in selection.conditions:
        alone = view.images & evaluator.mask(condition.plan)
        passed = passed & alone
        counts.append(ConditionCount(condition.text, _count(alone), _count(passed)))
    counts += where.counts(passed) if where else []

    records = filter(None, (view.reader.image_named(hit.name) for hits in results for hit in hits))
    ids = {record.name: record.id for record in records}
    images = view.reader.texts(ids.values())
    of_where = where.reasons(list(images.values())) if where else {}
    why = {
        name: [Reason(each.text, facts.of_plan(evaluator, each.plan, images[id_])) for each in selection.conditions]
        + of_where.get(images[id_], [])
        for name, id_ in ids.items()
    }
    return [
        replace(hits, conditions=counts, hits=[replace(hit, why=why[hit.name]) for hit in hits]) for hits in results
    ]


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


class _Steps:
    """The conditions of a `where`."""

    def __init__(self, where: Where, facts: Facts) -> None:
        self._query, bits, self._asker = where
        self._mask = unpacked(bits, self._asker.view.row_count)
        self._facts = facts
        self._steps = steps_of(where.query)
        if len(self._steps) > _MOST_STEPS:
            whole = self._steps[-1].so_far
            self._steps = [Step(whole, whole, whole)]

    def counts(self, passed: Mask) -> list[ConditionCount]:
        counts = []
        for step in self._steps:
            so_far = self._mask if step is self._steps[-1] else self._passing(step.so_far)
            alone = so_far if step.alone == step.so_far else self._passing(step.alone)
            counts.append(ConditionCount(step.text, _count(alone & self._asker.view.images), _count(so_far & passed)))
        return counts

    def reasons(self, images: list[Term]) -> dict[Term, list[Reason]]:
        with suppress(NeedsOxigraphError):
            return {image: self._by_columns(image) for image in images}
        solutions = self._solutions(images)
        return {
            image: [Reason(step.text, self._in_solution(step, solutions.get(image), image)) for step in self._steps]
            for image in images
        }

    def _filter(self, parts: Sequence[Part]) -> Filter:
        any_image = "" if binds_image(parts) else f"?{IMAGE_VARIABLE} a {ns.IMAGE} . "
        return self._query.excerpt(Filter, any_image + joined(parts))

    def _plan(self, parts: Sequence[Part]) -> Plan | None:
        return plan_filter(self._filter(parts), self._asker.bound)

    def _passing(self, parts: Sequence[Part]) -> Mask:
        return unpacked(filter_bits(self._asker, self._filter(parts), self._plan(parts)), len(self._mask))

    @cached_property
    def _plans(self) -> list[Plan | None]:
        return [self._plan(parts) for parts in (self._steps[-1].so_far, *(step.alone for step in self._steps))]

    def _by_columns(self, image: Term) -> list[Reason]:
        if not all(self._plans):
            raise NeedsOxigraphError
        evaluator, reasons = Evaluator(self._asker.view, self._asker.bound), []
        for step, plan in zip(self._steps, filter(None, self._plans[1:]), strict=True):
            facts = self._facts.of_plan(evaluator, plan, image)
            reasons.append(Reason(step.text, facts if binds_image(step.alone) else facts[1:]))
        return reasons

    def _solutions(self, images: list[Term]) -> dict[Term, _Solution]:
        """One solution of the whole filter for each image."""
        query = self._query.excerpt(Query, f"SELECT * {{ {{ {joined(self._steps[-1].so_far)} }} }}")
        try:
            results = self._asker.results(query.confined(query.body[2], IMAGE_VARIABLE, images))
        except QuerySyntaxError:  # A SELECT with FROM cannot be nested.
            return {}
        rows = sorted(results.terms, key=lambda row: [term or "" for term in row], reverse=True)
        solutions = ({name: term for name, term in zip(results.variables, row, strict=True) if term} for row in rows)
        return {solution[IMAGE_VARIABLE]: solution for solution in solutions}

    def _in_solution(self, step: Step, solution: _Solution | None, image: Term) -> list[Fact]:
        """The triples that the step matched, and then its other variables."""
        values = {**self._asker.bound, **(solution or {IMAGE_VARIABLE: image})}
        facts, shown = list[Fact](), {IMAGE_VARIABLE, *self._asker.bound}
        for subject, predicate, value in positive_patterns(step.alone):
            triple = [self._query.constant(each, values) for each in ([subject], [predicate], value)]
            if all(triple) and (found := self._facts.of_triple(image, *filter(None, triple))):
                facts += [each for each in found if each not in facts]
                shown.update(token.text[1:] for token in (subject, predicate, *value) if token.kind == "variable")
        others = sorted(_variables(step.parts) & values.keys() - shown)
        return facts + [Fact(f"?{name}", self._facts.shown(values[name])) for name in others]


def _variables(parts: Iterable[Part]) -> set[str]:
    return {name for part in parts for name in part.variables}
