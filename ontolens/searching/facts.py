"""An image's values, each with where it came from."""

from ontolens.cache.view import View
from ontolens.searching.explanation import Fact, Origin
from ontolens.storage.reasons import because
from ontology import namespaces as ns
from ontology import terms
from ontology.sparql.columns import Evaluator
from ontology.sparql.plan import Plan
from ontology.terms import Term


class Facts:
    def __init__(self, view: View) -> None:
        self._view = view

    def of_plan(self, evaluator: Evaluator, plan: Plan, image: Term) -> list[Fact]:
        reader = self._view.reader
        found = list(dict.fromkeys(evaluator.witnesses(plan, reader.rows_of([image])[0])))
        values = reader.texts(value for _, value in found)
        return [self.stated(image, image, predicate, values[value]) for predicate, value in found]

    def of_triple(self, image: Term, subject: Term, predicate: Term, value: Term) -> list[Fact]:
        """Nothing unless it holds. Oxigraph gives 1.50 back as 1.5, so typed literals match by value."""
        if (subject_id := self._view.term_id(subject)) is None:
            return []
        held = [each for _, prop, each in self._view.reader.triples([subject_id], inferred=True) if prop == predicate]
        datatype = value.rpartition('"')[2]
        same = (each for each in held if each.endswith(datatype) and terms.to_python(each) == terms.to_python(value))
        found = value if value in held else next(same, None) if datatype.startswith("^^") else None
        return [self.stated(image, subject, predicate, found)] if found else []

    def shown(self, term: Term) -> terms.Value:
        record = None if terms.is_literal(term) else self._view.reader.image_of(term)
        return record.name if record else self._view.lexicon.plain(term)

    def stated(self, image: Term, subject: Term, predicate: Term, value: Term) -> Fact:
        reader = self._view.reader
        subject_id = reader.term_id(subject) or 0
        sources = [Origin(source.shown, row) for source, row in reader.origins(subject_id, predicate, value)]
        causes = because(reader, subject_id, predicate, value) if not sources and subject == image else []
        return Fact(
            "type" if predicate == ns.TYPE else self._view.lexicon.heading(predicate),
            self.shown(value),
            None if subject == image else str(self.shown(subject)),
            sources,
            not sources,
            [self.stated(image, subject, *cause) for cause in causes],
        )
