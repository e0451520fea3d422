"""`check --reasoner`: what a complete reasoner finds beyond our own inference."""

import time
from bisect import bisect_left
from decimal import Decimal

from ontolens.cache.view import View
from ontolens.checking.problems import CheckReport, Finding, Problem, Wording
from ontolens.errors import counted, listed
from ontology import namespaces as ns
from ontology import terms
from ontology.reasoning.data_ranges import data_range, is_opaque
from ontology.reasoning.hermit import Verdict, run_hermit
from ontology.reasoning.schema import Schema, is_about_terms
from ontology.terms import Term, Triple, is_image


def add_verdict(view: View, schema: Schema, report: CheckReport, timeout: float) -> None:
    deadline, words = time.monotonic() + timeout, Wording(view)
    shared, by_image = list[Triple](), dict[Term, list[Triple]]()
    for subject, predicate, value in view.reader.triples(inferred=False):
        # The scores' range of doubles would leave a class with `eloScore some xsd:integer[> 1100]` empty.
        is_score_range = predicate == ns.RANGE and subject.startswith(ns.OL, 1) and value.startswith(ns.XSD, 1)
        if predicate not in (ns.NAME, ns.FILE_PATH) and not is_score_range:
            own = by_image.setdefault(subject, []) if is_image(subject) else shared
            own.append((subject, predicate, _as_declared(schema, predicate, value)))
    shared += _declarations(schema, [each for own in by_image.values() for each in own])
    images = list(by_image)

    def verdict(count: int, classify: bool) -> Verdict:
        facts = (each for image in images[:count] for each in by_image[image])
        return run_hermit([*shared, *facts], max(1, deadline - time.monotonic()), classify=classify)

    found = verdict(len(images), True)
    if not found.is_consistent:
        count = bisect_left(range(len(images)), True, key=lambda each: not verdict(each, False).is_consistent)
        subject, message, sources = "the ontology", "is inconsistent by itself, says HermiT", list[str]()
        if count:
            subject, message = words.name(images[count - 1]), "is the first image to make HermiT find an inconsistency"
            asserted = view.reader.triples([view.reader.term_id(images[count - 1]) or 0], inferred=False)
            sources = words.sources(images[count - 1], [each[1:] for each in asserted])
        report.problems.append(Problem(Finding.CONTRADICTION, subject, message, sources))
        return
    for term in sorted(found.unsatisfiable):
        sources = words.sources(term, [(ns.TYPE, ns.CLASS)])
        report.problems.append(
            Problem(Finding.EMPTY_CLASS, view.lexicon.compact(term), "can have no member, says HermiT", sources, False)
        )
    ours = view.reader.statements(ns.TYPE)
    more = [(each, kind) for each in images for kind in sorted(found.types.get(each, set()) - ours.get(each, set()))]
    report.notes.append(
        "HermiT finds no inconsistency. It follows strict OWL, in which a value does not imply those above it."
    )
    if more:
        examples = listed(
            [f"{words.name(each)} is a {view.lexicon.compact(kind)}" for each, kind in more[:5]], "; ", total=len(more)
        )
        report.notes.append(f"It infers {counted(len(more), 'class membership')} that searches do not see: {examples}.")


def _as_declared(schema: Schema, predicate: Term, value: Term) -> Term:
    """A table's 12.5 is a decimal, which strict OWL would hold against a property of doubles, and the reverse."""
    wanted = schema.one(predicate, ns.RANGE) or ""
    wanted = schema.one(wanted, f"<{ns.OWL}onDatatype>") or wanted
    if not (terms.is_literal(value) and wanted.startswith(ns.XSD, 1)):
        return value
    if all(map(is_opaque, data_range(schema, wanted))):
        return f"{terms.text(terms.lexical(value))}^^{wanted}"
    is_real = wanted.endswith(("#double>", "#float>", "#decimal>"))
    is_number = type(number := terms.to_python(value)) in (int, float)
    return f'"{Decimal(str(number)):f}"^^{wanted}' if is_real and is_number else value


def _declarations(schema: Schema, facts: list[Triple]) -> list[Triple]:
    """HermiT would take an undeclared property for a mere annotation."""
    declared = set(schema.instances(ns.OBJECT_PROPERTY, ns.DATATYPE_PROPERTY, ns.ANNOTATION_PROPERTY))
    kinds = {
        predicate: ns.DATATYPE_PROPERTY if terms.is_literal(value) else ns.OBJECT_PROPERTY
        for _, predicate, value in facts
        if predicate not in declared and not is_about_terms(predicate)
    }
    return [(predicate, ns.TYPE, kind) for predicate, kind in kinds.items()]
