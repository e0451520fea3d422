"""Values that their property cannot have, and terms that nothing defines."""

from collections import defaultdict
from collections.abc import Iterator

from ontolens.cache.view import View
from ontolens.checking.problems import Finding, Problem, Wording
from ontolens.errors import counted
from ontolens.storage.records import Source, SourceKind
from ontology import namespaces as ns
from ontology import terms
from ontology.lexicon import nearest
from ontology.reasoning import data_ranges
from ontology.reasoning.core import Core, is_image
from ontology.reasoning.data_ranges import ANY_LITERAL
from ontology.reasoning.schema import is_about_terms, is_built_in, owl
from ontology.terms import Term

_OPEN_ENDED = (ns.SITE, ns.TAXON)  # The vocabulary has no values for these.
_MOST_SOURCES = 3
_MOST_COMPARED = 300


class Values:
    """Looks at what is asserted of the images."""

    def __init__(self, view: View, core: Core) -> None:
        self._view, self._core, self._lexicon, self._words = view, core, view.lexicon, Wording(view)
        self._table_made = view.reader.subjects_only_from(Source(SourceKind.DEFINITIONS))
        self._compared = 0

    def problems(self) -> Iterator[Problem]:
        for prop in sorted(self._view.predicates - set(ns.SET_BY_ADD)):
            if (prop == ns.TYPE or not is_about_terms(prop)) and self._view.holder_count(prop):
                holders: dict[Term, list[int]] = defaultdict(list)
                for image, values in self._view.reader.asserted(prop).items():
                    for value in values:
                        holders[value].append(image)
                yield from self._out_of_range(prop, holders)
                yield from self._unknown(prop, holders)

    def _out_of_range(self, prop: Term, holders: dict[Term, list[int]]) -> Iterator[Problem]:
        allowed = self._core.rules.declared_range(prop)
        for value, images in sorted(holders.items()):
            if cause := self._misfit(prop, value, allowed):
                message = f"has the {self._lexicon.heading(prop)} {self._words.name(value)}, {cause}"
                for image in self._view.reader.texts(images).values():
                    sources = self._words.sources(image, [(prop, value)])
                    yield Problem(Finding.OUT_OF_RANGE, self._words.name(image), message, sources)

    def _misfit(self, prop: Term, value: Term, allowed: data_ranges.DataRange) -> str | None:
        lexicon, schema = self._lexicon, self._core.schema
        if terms.is_literal(value):
            if lexicon.takes_terms(prop):
                return "which is a literal and not a term"
            return None if data_ranges.holds(allowed, value) else f"and should have {data_ranges.in_words(allowed)}"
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
            near = nearest(lexicon.local_name(prop), map(lexicon.local_name, lexicon.properties))
            uses = [(image, value) for value, images in holders.items() for image in images]
            yield self._problem(prop, "is a property that nothing defines", near, prop, uses)
        unknown = {value for value in holders if value[0] == "<" and self._is_unknown(prop, value)}
        known = (
            [each for each in lexicon.labels_for(prop) if each not in set(map(lexicon.label, unknown))]
            if unknown
            else []
        )
        for value in sorted(unknown):
            self._compared += 1
            label = lexicon.label(value) if value in lexicon else lexicon.local_name(value)
            near = nearest(label, known, cutoff=0.8) if self._compared <= _MOST_COMPARED else None
            message = "is under no known term; see --term" if value in lexicon else "is a term that nothing defines"
            yield self._problem(value, message, near, prop, [(image, value) for image in holders[value]])

    def _is_unknown(self, prop: Term, value: Term) -> bool:
        if value in self._table_made:
            return prop not in _OPEN_ENDED and not self._core.rules.ancestors(value) - self._table_made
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
        message = f"{message} (used{use} on {counted(len(uses), 'image')})" + (
            f". Did you mean {near}?" if near else ""
        )
        return Problem(
            Finding.UNKNOWN_TERM, self._lexicon.compact(term), message, list(dict.fromkeys(sources)), bool(near)
        )
