"""Values that their property cannot have, and terms that nothing defines."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ontolens.cache.view import View
from ontolens.checking.namesakes import namesakes, table_made
from ontolens.checking.problems import Finding, Problem, Wording
from ontolens.errors import counted
from ontolens.storage import asserted
from ontology import namespaces as ns
from ontology import terms
from ontology.lexicon import nearest
from ontology.reasoning import data_ranges
from ontology.reasoning.core import Core
from ontology.reasoning.data_ranges import ANY_LITERAL
from ontology.reasoning.schema import is_about_terms, is_built_in, owl
from ontology.terms import Term, is_image

_SLIP = 0.87  # How alike two words are if one letter in six or seven is wrong.
_MOST_SOURCES = 3
_MOST_COMPARED = 300


class Values:
    def __init__(self, view: View, core: Core) -> None:
        self._view, self._core, self._lexicon, self._words = view, core, view.lexicon, Wording(view)
        self._table_made = table_made(view.reader)
        self._compared = 0

    def problems(self) -> Iterator[Problem]:
        reader, lexicon = self._view.reader, self._lexicon
        for prop in sorted(self._view.predicates - set(ns.SET_BY_ADD)):
            if (prop == ns.TYPE or not is_about_terms(prop)) and self._may_have_problems(prop):
                holders = asserted.by_value(reader, prop)
                yield from self._out_of_range(prop, holders)
                yield from self._unknown(prop, holders)
        for subject, prop, value in reader.triples(reader.resource_ids(), inferred=False):
            if terms.is_literal(value) and (allowed := self._core.rules.declared_range(prop)) != ANY_LITERAL:
                yield from self._misfits([subject], prop, value, self._misfit(prop, value, allowed))
        for prop in sorted({prop for _, prop in self._core.schema.pairs(owl("onProperty")) if prop[0] == "<"}):
            if prop not in lexicon and prop not in self._view.predicates and not is_about_terms(prop):
                yield self._problem(
                    prop, "is a property in an axiom, and nothing defines or has it", self._like(prop), prop, []
                )
        for term, message in namesakes(reader, lexicon):
            yield Problem(Finding.NAMESAKE, lexicon.compact(term), message, [], is_error=False)

    def _may_have_problems(self, prop: Term) -> bool:
        """A known property that takes any literal, and has only literals, has none. Most columns are like that."""
        kinds, lexicon = self._view.column(prop).kinds, self._lexicon
        takes_any = self._core.rules.declared_range(prop) == ANY_LITERAL and not lexicon.takes_terms(prop)
        return bool(len(kinds)) and not (takes_any and prop in lexicon and (kinds > terms.Kind.IMAGE).all())

    def _like(self, prop: Term) -> str | None:
        return nearest(self._lexicon.local_name(prop), map(self._lexicon.local_name, self._lexicon.properties), _SLIP)

    def _out_of_range(self, prop: Term, holders: dict[Term, list[int]]) -> Iterator[Problem]:
        allowed = self._core.rules.declared_range(prop)
        for value, images in sorted(holders.items()):
            if (cause := self._misfit(prop, value, allowed)) or (doubt := self._other_kind(prop, value)):
                found = self._misfits(self._view.reader.texts(images).values(), prop, value, cause or doubt)
                yield from (replace(each, is_error=bool(cause)) for each in found)

    def _misfits(self, subjects: Iterable[Term], prop: Term, value: Term, cause: str | None) -> Iterator[Problem]:
        for subject in subjects if cause else ():
            message = f"has the {self._lexicon.heading(prop)} {self._words.name(value)}, {cause}"
            yield Problem(
                Finding.OUT_OF_RANGE, self._words.name(subject), message, self._words.sources(subject, [(prop, value)])
            )

    def _other_kind(self, prop: Term, value: Term) -> str | None:
        """In OWL a range only adds a class to the value, so this is no error."""
        wanted, rules = self._lexicon.range(prop), self._core.rules
        if wanted is None or wanted.startswith(ns.OL, 1) or is_built_in(wanted) or terms.is_literal(value):
            return None
        kinds = {each for each in self._lexicon.facts(value, ns.TYPE) if each[0] == "<" and not is_about_terms(each)}
        kinds = kinds.union(*map(rules.ancestors, {value, *kinds}))
        is_other = kinds and wanted not in {value, *kinds} and not kinds <= rules.ancestors(wanted)
        return f"which is not known to be of the class {self._lexicon.compact(wanted)}" if is_other else None

    def _misfit(self, prop: Term, value: Term, allowed: data_ranges.DataRange) -> str | None:
        lexicon, schema = self._lexicon, self._core.schema
        if terms.is_literal(value):
            if lexicon.takes_terms(prop):
                return "which is a literal and not a term"
            # A table cannot write a datatype such as xsd:gYear or xsd:anyURI.
            fits = data_ranges.holds(allowed, value) or any(map(data_ranges.is_opaque, allowed))
            return None if fits else f"and should have {data_ranges.in_words(allowed)}"
        if allowed != ANY_LITERAL:
            return f"which is a term, and should have {data_ranges.in_words(allowed)}"
        for wanted in schema.all(prop, ns.RANGE):
            if (kinds := lexicon.kinds(value)) and wanted.startswith(ns.OL, 1) and wanted not in kinds:
                return f"which is a {self._words.names(list(kinds)).lower()}"
            for each in (wanted, *schema.all(wanted, owl("equivalentClass"))):
                members = schema.items(schema.one(each, owl("oneOf")))
                if members and {value, *self._core.rules.ancestors(value)}.isdisjoint(members):
                    return f"which is none of {self._words.names(members)}"
        return None

    def _unknown(self, prop: Term, holders: dict[Term, list[int]]) -> Iterator[Problem]:
        """A term that looks like a slip for another is an error, and any other a warning."""
        lexicon = self._lexicon
        if prop not in lexicon and prop != ns.TYPE and not prop.startswith(tuple(ns.PREFIXES.values()), 1):
            uses = [(image, value) for value, images in holders.items() for image in images]
            yield self._problem(prop, "is a property that nothing defines", self._like(prop), prop, uses)
        is_open = self._is_open_ended(prop, holders)
        unknown = {value for value in holders if value[0] == "<" and self._is_unknown(prop, value, is_open)}
        known = set(lexicon.labels_for(prop) if unknown else ()) - set(map(lexicon.label, unknown))
        for value in sorted(unknown):
            self._compared += 1
            label = lexicon.label(value) if value in lexicon else lexicon.local_name(value)
            near = nearest(label, known, _SLIP) if self._compared <= _MOST_COMPARED else None
            message = "is under no known term; see --term" if value in lexicon else "is a term that nothing defines"
            yield self._problem(value, message, near, prop, [(image, value) for image in holders[value]])

    def _is_open_ended(self, prop: Term, values: Iterable[Term]) -> bool:
        """Whether a table is expected to bring the property's terms, as it does sites or specimens."""
        if prop.startswith(ns.OL, 1):
            return prop in (ns.SITE, ns.TAXON)
        wanted = self._lexicon.range(prop)
        listed = self._core.schema.instances(wanted) if wanted else []
        return wanted not in self._core.rules.broad and self._table_made.issuperset([*values, *listed])

    def _is_unknown(self, prop: Term, value: Term, is_open_ended: bool) -> bool:
        if value in self._table_made:
            return not is_open_ended and not self._core.rules.ancestors(value) - self._table_made
        return (
            value not in self._lexicon
            and not (is_image(value) or is_built_in(value))
            and (prop == ns.TYPE or self._lexicon.takes_terms(prop) or value.startswith(ns.OWN, 1))
        )

    def _problem(self, term: Term, message: str, near: str | None, prop: Term, uses: list[tuple[int, Term]]) -> Problem:
        subjects = self._view.reader.texts(image for image, _ in uses[:_MOST_SOURCES])
        sources = [
            each
            for image, value in uses[:_MOST_SOURCES]
            for each in self._words.sources(subjects[image], [(prop, value)])
        ]
        use = "" if term == prop else f" as the {self._lexicon.heading(prop)}"
        if uses:
            message += f" (used{use} on {counted(len(uses), 'image')})"
        if near:
            message += f". Did you mean {near}?"
        return Problem(
            Finding.UNKNOWN_TERM, self._lexicon.compact(term), message, list(dict.fromkeys(sources)), bool(near)
        )
