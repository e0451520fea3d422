"""Finding terms and properties by the words that people use for them, and naming them in return."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from ontology import namespaces as ns
from ontology import terms
from ontology.errors import OntologyError
from ontology.terms import Term, Triple, Value

_PROPERTY_TYPES = {ns.PROPERTY, ns.OBJECT_PROPERTY, ns.DATATYPE_PROPERTY, ns.ANNOTATION_PROPERTY}
_LABELS = (ns.LABEL, ns.PREF_LABEL, ns.ALT_LABEL)
_NONE: frozenset[Term] = frozenset()
_LOCAL_NAME = re.compile(r"\w([\w.-]*[\w-])?")


def fold(words: str) -> str:
    """The form in which labels are compared: letter case, spacing and underscores do not count."""
    return " ".join(unicodedata.normalize("NFKC", words).casefold().replace("_", " ").split())


def _squeeze(words: str) -> str:
    return re.sub(r"(?<=[^\W\d])[ -](?=[^\W\d])", "", fold(words))


def did_you_mean(words: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known word, or nothing."""
    closest = nearest(words, known)
    return f" Did you mean {closest}?" if closest else ""


def nearest(words: str, known: Iterable[str], cutoff: float = 0.65) -> str | None:
    by_folded: dict[str, list[str]] = defaultdict(list)
    for each in known:
        by_folded[fold(each)].append(each)
    matches = difflib.get_close_matches(fold(words), by_folded, n=1, cutoff=cutoff)
    # Letter case decides between namesakes such as ol:view and ol:View.
    return difflib.get_close_matches(words, by_folded[matches[0]], n=1, cutoff=0)[0] if matches else None


class Lexicon:
    """What a collection's schema (every triple that is not about an image) says of its terms.

    Another lexicon may stand for the schema, which is then not read again.
    `aliases` gives the property for each folded header that the user has mapped to one.
    `default_namespaces` are those that imported files call `:`, as Protégé does.
    """

    def __init__(
        self,
        schema: "Iterable[Triple] | Lexicon",
        prefixes: Mapping[str, str],
        aliases: Mapping[str, Term],
        default_namespaces: Collection[str] = (),
    ) -> None:
        self._default_namespaces = default_namespaces
        self.prefixes = dict(prefixes)
        self.aliases = dict(aliases)
        self._labels: dict[Term, str] = {}
        self._headings: dict[Term, str] = {}
        # The entries of these are replaced and never changed, so a lexicon can share them with its copies.
        like = schema if isinstance(schema, Lexicon) else None
        self.properties: set[Term] = set(like.properties if like else ())
        self._facts: dict[Term, dict[Term, list[Term]]] = dict(like._facts if like else {})
        self._labelled: dict[str, frozenset[Term]] = dict(like._labelled if like else {})
        self._local_names: dict[str, frozenset[Term]] = dict(like._local_names if like else {})
        self._property_names: dict[str, frozenset[Term]] = dict(like._property_names if like else {})
        self.learn(() if isinstance(schema, Lexicon) else schema)

    def learn(self, triples: Iterable[Triple]) -> None:
        subjects = set()
        labelled: dict[str, list[Term]] = defaultdict(list)
        for subject, predicate, value in triples:
            if subject[0] != "<":
                continue
            if subject not in subjects:
                subjects.add(subject)
                self._facts[subject] = {each: list(values) for each, values in self._facts.get(subject, {}).items()}
                if subject.startswith(ns.OL, 1):
                    labelled[fold(self.local_name(subject))].append(subject)
            self._facts[subject].setdefault(predicate, []).append(value)
            if predicate in _LABELS:
                labelled[fold(terms.lexical(value))].append(subject)
            elif predicate == ns.TYPE and value in _PROPERTY_TYPES:
                self.properties.add(subject)
        self._labelled |= {words: self._labelled.get(words, _NONE).union(each) for words, each in labelled.items()}
        for term in subjects:
            if not term.startswith((ns.OL, ns.OWN), 1):
                name = _squeeze(self.local_name(term))
                self._local_names[name] = self._local_names.get(name, _NONE) | {term}
        for prop in subjects & self.properties:
            labels = [terms.lexical(label) for predicate in _LABELS for label in self.facts(prop, predicate)]
            for name in map(_squeeze, (self.local_name(prop), *labels)):
                self._property_names[name] = self._property_names.get(name, _NONE) | {prop}

    def move(self, term: Term, parent: Term) -> None:
        self._facts[term] = self._facts[term] | {ns.SUBCLASS_OF: [parent]}

    def __contains__(self, term: Term) -> bool:
        return term in self._facts

    def facts(self, subject: Term, predicate: Term) -> list[Term]:
        return self._facts.get(subject, {}).get(predicate, [])

    # From terms to words

    @staticmethod
    def local_name(term: Term) -> str:
        return re.split(r"[#/]", term[1:-1].rstrip("#/"))[-1]

    def plain(self, term: Term) -> Value:
        """A literal's Python value, or a term's label."""
        return terms.to_python(term) if terms.is_literal(term) else self.label(term)

    def compact(self, term: Term) -> str:
        """A prefixed name where there is one, or else the term in full."""
        for prefix, namespace in self.prefixes.items():
            if term.startswith(f"<{namespace}") and _LOCAL_NAME.fullmatch(term[len(namespace) + 1 : -1]):
                return f"{prefix}:{term[len(namespace) + 1 : -1]}"
        return term

    def label(self, term: Term) -> str:
        """A term's label, in English or in no language if there is a choice."""
        if term not in self._labels:
            labels = self.facts(term, ns.PREF_LABEL) + self.facts(term, ns.LABEL)
            if not labels:
                return self.compact(term)
            best = min(labels, key=lambda label: not re.search(r'"(@en[\w-]*)?$', label))
            self._labels[term] = terms.lexical(best)
        return self._labels[term]

    def heading(self, prop: Term) -> str:
        """What a property is called in hits and tables. `column_property` reads it back."""
        if prop not in self._headings:
            plain = self.local_name(prop) if prop.startswith(ns.OL, 1) else self.label(prop)
            is_clear = prop.startswith((ns.OL, ns.OWN), 1) and self._column_properties(plain) == [prop]
            self._headings[prop] = plain if is_clear else self.compact(prop)
        return self._headings[prop]

    # What a property takes

    def is_computed(self, prop: Term) -> bool:
        """Whether a property is the product's to set."""
        return prop in (*ns.SET_BY_ADD, ns.MEASUREMENT) or ns.MEASUREMENT in self.facts(prop, ns.SUBPROPERTY_OF)

    def takes_terms(self, prop: Term) -> bool:
        return prop == ns.TYPE or ns.OBJECT_PROPERTY in self.facts(prop, ns.TYPE)

    def range(self, prop: Term) -> Term | None:
        return next((each for each in self.facts(prop, ns.RANGE) if each[0] == "<"), None)

    # From words to terms

    def expand(self, words: str) -> Term | None:
        """The term that an IRI or a prefixed name stands for; None for other text."""
        if re.fullmatch(r"<[A-Za-z][\w+.-]*:[^<>\s]*>", words):
            return terms.iri(words[1:-1])
        if re.fullmatch(r"(https?://|urn:)\S+", words):
            return terms.iri(words)
        prefix, colon, local = words.partition(":")
        if not colon or prefix not in self.prefixes or not _LOCAL_NAME.fullmatch(local):
            return None
        term = terms.iri(self.prefixes[prefix] + local)
        if term.startswith(ns.OL, 1) and term not in self:
            raise OntologyError(self.unknown(term))
        return self.meant(term)

    def meant(self, term: Term) -> Term:
        """A `:` name that the collection lacks stands for an imported file's own `:` term of that name."""
        if not term.startswith(ns.OWN, 1) or term in self:
            return term
        namesakes = (f"<{namespace}{term[len(ns.OWN) + 1 :]}" for namespace in self._default_namespaces)
        return self._only(self.compact(term), [each for each in namesakes if each in self]) or term

    def unknown(self, term: Term) -> str:
        """A message about a term that nothing defines."""
        names = {self.local_name(each): each for each in self._facts}
        closest = nearest(self.local_name(term), names)
        hint = f" Did you mean {self.compact(names[closest])}?" if closest else ""
        return f"{self.compact(term)} is not a known term.{hint}"

    def column_property(self, header: str) -> Term | None:
        """The property that a header names: an alias, or else ours, the collection's or an imported one."""
        return self._only(header, self._column_properties(header))

    def any_property(self, words: str) -> Term | None:
        """As `column_property`, but scores, metrics and local names count too."""
        return self.column_property(words) or self._only(words, self.properties_called(words))

    def properties_called(self, words: str) -> list[Term]:
        return list(self._property_names.get(_squeeze(words), ()))

    def _column_properties(self, header: str) -> list[Term]:
        if explicit := self.aliases.get(fold(header)) or self.expand(header):
            return [explicit]
        named = self._property_names.get(_squeeze(header), ())
        found = {each for each in named if not self.is_computed(each) and each != ns.METHOD}
        ours = [each for each in found if each.startswith(ns.OL, 1)]
        own = [each for each in found & self._labelled.get(fold(header), set()) if each.startswith(ns.OWN, 1)]
        return ours or own or [each for each in found if not each.startswith((ns.OL, ns.OWN), 1)]

    @staticmethod
    def listed_terms(cell: str, is_known: Callable[[str], bool]) -> list[str]:
        """A cell may list terms with ; or |, or with commas if every one of them is known."""
        if is_known(cell):
            return [cell]
        if all(map(is_known, by_comma := [part.strip() for part in cell.split(",")])):
            return by_comma
        return [part.strip() for part in re.split("[;|]", cell) if part.strip()]

    def terms_called(self, words: str, prop: Term | None = None) -> list[Term]:
        """The terms that could be a value of `prop` with this label or synonym, or else with this local name."""
        labelled = sorted(self._labelled.get(fold(words), ()))
        if not labelled and (explicit := self.expand(words)):
            return [explicit]
        return [each for each in labelled if self._fits(each, prop)] or self.locally_called(words, prop)

    def locally_called(self, words: str, prop: Term | None = None) -> list[Term]:
        """Protégé and owlready2 give terms no label unless they are asked to."""
        named = sorted(self._local_names.get(_squeeze(words), ()))
        return [
            each for each in named if self._fits(each, prop) and f"<{ns.OWL}Ontology>" not in self.facts(each, ns.TYPE)
        ]

    def term_called(self, words: str, prop: Term | None, used: Collection[Term]) -> Term | None:
        """The one term with this label. Of several, the one that is in use wins."""
        found = self.terms_called(words, prop)
        if len(found) > 1:
            found = [each for each in found if each in used] or found
        return self._only(words, found)

    def terms_for(self, prop: Term | None) -> list[Term]:
        return [term for term in self._facts if self._fits(term, prop)]

    def labels_for(self, prop: Term | None) -> list[str]:
        return list(map(self.label, self.terms_for(prop)))

    def classes(self) -> set[Term]:
        """The declared classes and SKOS concepts."""
        kinds = {ns.CLASS, f"<{ns.RDFS}Class>", f"<{ns.SKOS}Concept>"}
        return {term for term in self._facts if kinds.intersection(self.facts(term, ns.TYPE))}

    def kinds(self, term: Term) -> set[Term]:
        """The vocabulary's classes, such as ol:BottomType, that a term belongs to."""
        return {each for each in self.facts(term, ns.TYPE) if each.startswith(ns.OL, 1)}

    def _fits(self, term: Term, prop: Term | None) -> bool:
        """A site called Rock is not ol:Rock, and one called Lagoon is not some ontology's class of lagoons."""
        if term in self.properties:
            return False
        wanted = self.range(prop) if prop else None
        if wanted and (self.kinds(term) or term.startswith(ns.OL, 1)):
            return wanted in self.kinds(term)
        return wanted != ns.SITE_CLASS or term.startswith(ns.OWN, 1) or ns.CLASS not in self.facts(term, ns.TYPE)

    def _only(self, words: str, found: list[Term]) -> Term | None:
        if len(found) > 1:
            choices = ", ".join(sorted(self.compact(each) for each in found))
            raise OntologyError(f"{words!r} could mean {choices}. Write the one you mean in that form.")
        return found[0] if found else None

    def new_term(self, words: str) -> Term:
        """An unused `:` term spelled like `words`, which SPARQL can write with no escapes."""
        letters = re.sub(
            r"[^\w-]+|[\u2190-\u2bff\U00010000-\U0010ffff]", "_", unicodedata.normalize("NFKC", words)
        ).strip("_-")
        stem = letters or "term"
        term, copy = f"<{ns.OWN}{stem}>", 1
        while term in self:
            copy += 1
            term = f"<{ns.OWN}{stem}_{copy}>"
        return term
