"""Matching users' words to terms and properties, and defining new `:` ones where nothing matches."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ontolens.annotating.report import MOST_SHOWN, NewTerm
from ontolens.errors import OntolensError
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology import terms
from ontology.errors import OntologyError
from ontology.lexicon import did_you_mean, fold, nearest
from ontology.terms import Term, Triple


class Definitions:
    """`placements` gives, for a value, the terms that the user wants it under."""

    def __init__(self, writer: Writer, placements: Mapping[str, str | Sequence[str]] | None = None) -> None:
        self._writer = writer
        self.lexicon = writer.lexicon()
        self._placements = {
            fold(value): (value, [self._parent(each) for each in ([under] if isinstance(under, str) else under)])
            for value, under in (placements or {}).items()
        }
        self._placed: dict[str, set[Term]] = {}
        self._nested: set[Term] = set()
        self._used: dict[Term, frozenset[Term]] = {}
        self._new: dict[Term, Term] = {}  # Each new term's property.

    def _define(self, triples: list[Triple]) -> None:
        self._writer.add(Source(SourceKind.DEFINITIONS), triples)
        self.lexicon.learn(triples)

    # Properties

    def property_for(self, words: str, *, mapped: bool = False) -> Term:
        """The property that a header names, or that the user mapped one to."""
        lexicon = self.lexicon
        prop = (lexicon.any_property if mapped else lexicon.column_property)(words)
        if prop is None and mapped and re.fullmatch(r"\w+:\S+", words):
            raise OntolensError(f"The prefix of {words} is unknown. Give the whole IRI.")
        if prop is not None and prop.startswith(ns.OL, 1) and prop not in lexicon.properties:
            raise OntolensError(f"{lexicon.compact(prop)} is not a property. `ontolens info` lists them.")
        prop = prop or lexicon.new_term(words)
        if prop.startswith(ns.OWN, 1) and prop not in lexicon:
            label = (
                lexicon.local_name(prop) if mapped or lexicon.expand(words) or fold(words) in lexicon.aliases else words
            )
            self._define([(prop, ns.TYPE, ns.DATATYPE_PROPERTY), (prop, ns.LABEL, terms.text(label))])
        return prop

    # Terms

    def terms_in(self, cell: str, prop: Term) -> list[Term]:
        parts = self.lexicon.listed_terms(cell, lambda words: self._is_known(words, prop))
        return [self.term_for(part, prop) for part in parts]

    def _is_known(self, words: str, prop: Term) -> bool:
        return fold(words) in self._placements or bool(self.lexicon.terms_called(words, prop))

    def term_for(self, words: str, prop: Term) -> Term:
        if prop not in self._used:
            self._used[prop] = frozenset(self._writer.objects(prop))
        _, parents = self._placements.get(fold(words), ("", []))
        found = self.lexicon.terms_called(words, prop)
        if parents and len(found) > 1 and not self._used[prop].intersection(found):
            term = next((each for each in parents if each in found), None)  # --term settles a shared label.
        else:
            term = self.lexicon.term_called(words, prop, self._used[prop])
        return self._matched(words, term or self._new_term(words, prop))

    def nested_term(self, cells: Sequence[str], prop: Term) -> Term | None:
        """The last of a chain of terms, each under the one before, such as a genus and a species."""
        parent = None
        for words in filter(None, cells):
            parent = self._child(parent, words, prop) if parent else self.term_for(words, prop)
            self._nested.add(parent)
        return parent

    def _child(self, parent: Term, words: str, prop: Term) -> Term:
        lexicon = self.lexicon
        namesakes = lexicon.terms_called(words, prop)
        for term in namesakes:
            if term == parent or parent in lexicon.facts(term, ns.SUBCLASS_OF):
                return self._matched(words, term)
        parentless = [term for term in namesakes if not lexicon.facts(term, ns.SUBCLASS_OF)]
        own_name = [
            each for each in namesakes if each.startswith(ns.OWN, 1) and fold(lexicon.label(each)) == fold(words)
        ]
        if prop == ns.TAXON and own_name and not parentless:
            return self._matched(words, self._reclassified(own_name[0], parent))
        if len(parentless) == 1:
            term = parentless[0]
        elif (namesakes or words[0].islower()) and not fold(words).startswith(f"{fold(lexicon.label(parent))} "):
            # An epithet means nothing without its genus, and two genera may share one.
            term = self._new_term(f"{lexicon.label(parent)} {words}", prop)
            self._define([(term, ns.ALT_LABEL, terms.text(words))])
        else:
            term = self._new_term(words, prop)
        self._define([(term, ns.SUBCLASS_OF, parent)])
        return self._matched(words, term)

    def _reclassified(self, taxon: Term, parent: Term) -> Term:
        """A genus or a family has its name to itself, so under another parent it has been moved."""
        if parent not in self._writer.hierarchy().ancestors(taxon):
            if taxon in self._nested:
                names = self.lexicon.label(taxon), self.lexicon.label(parent)
                raise OntologyError("{} is under {} here, and under another taxon in an earlier row.".format(*names))
            self._writer.replace(Source(SourceKind.DEFINITIONS), [(taxon, ns.SUBCLASS_OF, parent)], complete=False)
            self.lexicon.move(taxon, parent)
        return taxon

    def _new_term(self, label: str, prop: Term) -> Term:
        term = self.lexicon.new_term(label)
        classes = filter(None, (ns.CLASS, self.lexicon.range(prop)))
        self._define([(term, ns.LABEL, terms.text(label)), *((term, ns.TYPE, each) for each in classes)])
        self._new[term] = prop
        return term

    def new_terms(self, counts: Counter[Term]) -> list[NewTerm]:
        """The terms defined so far that images have, commonest first."""
        lexicon, report = self.lexicon, list[NewTerm]()
        known: dict[Term, list[str]] = {}
        new_labels = {lexicon.label(term) for term in self._new}
        for term in sorted(filter(counts.get, self._new), key=lambda each: -counts[each]):
            prop, label = self._new[term], lexicon.label(term)
            if prop not in known:
                known[prop] = [each for each in lexicon.labels_for(prop) if each not in new_labels]
            near = nearest(label, known[prop]) if len(report) < MOST_SHOWN else None
            parents = [lexicon.compact(each) for each in lexicon.facts(term, ns.SUBCLASS_OF)]
            report.append(NewTerm(label, lexicon.compact(term), counts[term], near, parents))
        return report

    # Placements

    def _parent(self, words: str) -> Term:
        term = self.lexicon.term_called(words, None, ())
        if term is None:
            hint = did_you_mean(words, self.lexicon.labels_for(None))
            raise OntolensError(f"--term: {words!r} is not a known term. Start a new one as :Name.{hint}")
        if term.startswith(ns.OWN, 1) and term not in self.lexicon:
            label = self.lexicon.local_name(term).replace("_", " ")
            self._define([(term, ns.TYPE, ns.CLASS), (term, ns.LABEL, terms.text(label))])
        return term

    def _matched(self, words: str, term: Term) -> Term:
        if fold(words) in self._placements:
            self._placed.setdefault(fold(words), set()).add(term)
        return term

    def place(self) -> list[str]:
        """Apply the placements, to the cells met so far or else to the collection's terms. Says what it did."""
        if not self._placements:
            return []
        lexicon, triples = self.lexicon, []
        for folded, (value, parents) in self._placements.items():
            children = self._placed.get(folded) or {self._existing(value)}
            triples += [(child, ns.SUBCLASS_OF, parent) for child in children for parent in parents if parent != child]
        self._writer.replace(Source(SourceKind.PLACEMENTS), triples, complete=False)
        hierarchy = self._writer.hierarchy()
        for child, _, parent in triples:
            names = f"--term: {lexicon.compact(child)} cannot go under {lexicon.compact(parent)}"
            if child in hierarchy.ancestors(parent):
                raise OntolensError(f"{names}, which is under it.")
            if (kind := lexicon.kinds(child)) and (other := lexicon.kinds(parent)) and not kind & other:
                raise OntolensError(f"{names}, which is a value of another property.")
        lexicon.learn(triple for triple in triples if triple[0] in self._new)
        return [f"{lexicon.compact(s)} is under {lexicon.compact(o)}." for s, _, o in triples if s not in self._new]

    def _existing(self, value: str) -> Term:
        used = {
            term
            for prop in self.lexicon.properties
            if self.lexicon.takes_terms(prop)
            for term in self._writer.objects(prop)
        }
        term = self.lexicon.term_called(value, None, used)
        if term is None or term not in self.lexicon:
            raise OntolensError(
                f"--term: no term is called {value!r}.{did_you_mean(value, self.lexicon.labels_for(None))}"
                " A column holds terms only if it fills a property such as ol:bottomType; see --map."
            )
        return term
