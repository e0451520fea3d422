"""Example queries in a collection's own properties, terms and names. Each has an answer there."""

from collections.abc import Iterator
from dataclasses import dataclass
from inspect import cleandoc

import numpy as np

from ontolens.cache.view import View
from ontology import namespaces as ns
from ontology import terms
from ontology.hierarchy import Hierarchy
from ontology.terms import Term

_NO_DESCRIPTION = {ns.TYPE, ns.SIMULATED, *ns.SET_BY_ADD}
_LINKS = (ns.SUBCLASS_OF, f"<{ns.SKOS}broader>", f"<{ns.SKOS}narrower>")
_LEAST_IDENTIFIER = 10_000
_FAVOURED = (ns.BOTTOM_TYPE, ns.TAXON, ns.ELO_SCORE, ns.COMPLEXITY)


@dataclass(frozen=True)
class Example:
    title: str
    query: str


def examples(view: View) -> list[Example]:
    made = [*(_Examples(view).all() if view.images.any() else ()), *_on_any_collection()]
    return [Example(title, cleandoc(query)) for title, query in made]


def _on_any_collection() -> Iterator[tuple[str, str]]:
    yield (
        "Every property in use",
        """SELECT ?property (COUNT(*) AS ?triples) (SAMPLE(?value) AS ?example)
        WHERE { ?subject ?property ?value }
        GROUP BY ?property
        ORDER BY DESC(?triples)""",
    )


class _Examples:
    def __init__(self, view: View) -> None:
        self._view, self._lexicon = view, view.lexicon
        held = [prop for prop in view.predicates - _NO_DESCRIPTION if view.holder_count(prop)]
        held.sort(key=self._rank)
        numeric = [prop for prop in held if view.column(prop).is_number.all()]
        self._numbers = [prop for prop in numeric if not self._is_like_identifier(prop)]
        self._categories = [prop for prop in held if prop not in numeric and not view.lexicon.is_computed(prop)]

    def _is_like_identifier(self, prop: Term) -> bool:
        numbers = self._view.column(prop).numbers
        return bool(numbers.min() >= _LEAST_IDENTIFIER and (numbers % 1 == 0).all())

    def _rank(self, prop: Term) -> tuple[object, ...]:
        """Best first: values that differ and yet repeat, and that many images have."""
        distinct, holders = self._view.column(prop).distinct_count, self._view.holder_count(prop)
        favour = _FAVOURED.index(prop) if prop in _FAVOURED else len(_FAVOURED)
        return distinct == 1, favour, distinct > holders / 2, not prop.startswith(ns.OL, 1), -holders, prop

    def all(self) -> Iterator[tuple[str, str]]:
        image = self._image_with(self._categories[0] if self._categories else ns.NAME)
        yield self._nearest(image)
        if self._categories:
            yield from self._on_category(self._categories[0], image)
        yield from self._on_hierarchy()
        if self._numbers:
            yield from self._on_number(self._numbers[0])
        yield (
            "All that is known of one image",
            f"""SELECT ?property ?value
            WHERE {{ ?image ol:name {image} ; ?property ?value }}
            ORDER BY ?property""",
        )
        yield "One image as a graph (DESCRIBE)", f"DESCRIBE ?image WHERE {{ ?image ol:name {image} }}"

    def _image_with(self, prop: Term) -> Term:
        """Its name."""
        (name,) = self._view.reader.names_in_rows([int(self._view.column(prop).rows.min())]).values()
        return terms.text(name)

    def _commonest(self, prop: Term) -> Term | None:
        """Of the values that a query can name."""
        column = self._view.column(prop)
        commonest = int(column.values[column.runs[np.diff(column.runs).argmax()]])
        value = self._view.reader.texts([commonest])[commonest]
        return None if value.startswith("_:") else value

    def _nearest(self, image: Term) -> tuple[str, str]:
        return (
            "The ten nearest to an image",
            f"""# The first row is the image itself.
            SELECT ?image ?distance
            WHERE {{
              ?image a ol:Image .
              BIND(ol:distance(?image, {image}) AS ?distance)
            }}
            ORDER BY ?distance
            LIMIT 11""",
        )

    def _on_category(self, prop: Term, image: Term) -> Iterator[tuple[str, str]]:
        name, label = self._lexicon.compact(prop), self._label(prop)
        yield (
            f"Count images by {label}",
            f"""SELECT ?value (COUNT(?image) AS ?images) (SAMPLE(?image) AS ?example)
            WHERE {{ ?image a ol:Image ; {name} ?value }}
            GROUP BY ?value
            ORDER BY DESC(?images)""",
        )
        if value := self._commonest(prop):
            written, shown = self._lexicon.compact(value), self._lexicon.plain(value)
            yield (
                f"The nearest whose {label} is {shown}",
                f"""SELECT ?image ?distance
                WHERE {{
                  ?image a ol:Image ; {name} {written} .
                  BIND(ol:distance(?image, {image}) AS ?distance)
                }}
                ORDER BY ?distance
                LIMIT 10""",
            )
            yield f"Is any image's {label} {shown}? (ASK)", f"ASK {{ ?image {name} {written} }}"
        yield (
            f"Names and {label} as a graph (CONSTRUCT)",
            f"""CONSTRUCT {{ ?image rdfs:label ?name ; dcterms:subject ?value }}
            WHERE {{ ?image ol:name ?name ; {name} ?value }}
            LIMIT 100""",
        )

    def _parents(self) -> dict[Term, set[Term]]:
        """By the links that the example follows."""
        statements = self._view.reader.statements
        links = (
            (child, link, parent) for link in _LINKS for child, each in statements(link).items() for parent in each
        )
        return Hierarchy(links).parents

    def _on_hierarchy(self) -> Iterator[tuple[str, str]]:
        parents = self._parents()
        for prop in self._categories:
            values = self._view.terms(prop)
            if any(parents.get(value, set()) & values - {value} for value in values):
                name = self._lexicon.compact(prop)
                yield (
                    f"The hierarchy of {self._label(prop)}",
                    f"""# Inference is on, so a term counts the images of all terms below it.
                    SELECT ?broader ?term (COUNT(DISTINCT ?image) AS ?images)
                    WHERE {{
                      ?image {name} ?term .
                      ?term rdfs:subClassOf | skos:broader | ^skos:narrower ?broader .
                    }}
                    GROUP BY ?broader ?term
                    ORDER BY ?broader DESC(?images)""",
                )
                break
        if any(terms.is_image(subject) for subject, _, _ in self._view.reader.inferred()):
            yield (
                "What is inferred and not asserted",
                """SELECT ?image ?property ?value
                WHERE {
                  GRAPH ol:inferred { ?image ?property ?value }
                  FILTER EXISTS { ?image a ol:Image }
                }
                LIMIT 100""",
            )

    def _on_number(self, prop: Term) -> Iterator[tuple[str, str]]:
        name, label, view = self._lexicon.compact(prop), self._label(prop), self._view
        if prop == ns.ELO_SCORE:
            yield (
                "The highest Elo scores, with their intervals",
                """SELECT ?image ?elo ?low ?high
                WHERE {
                  ?image ol:eloScore ?elo .
                  OPTIONAL { ?image ol:eloLow ?low ; ol:eloHigh ?high }
                }
                ORDER BY DESC(?elo)
                LIMIT 10""",
            )
        else:
            yield (
                f"The highest {label}",
                f"""SELECT ?image ?value
                WHERE {{ ?image a ol:Image ; {name} ?value }}
                ORDER BY DESC(?value)
                LIMIT 10""",
            )
        if group := next((each for each in self._categories if (view.holders(each) & view.holders(prop)).any()), None):
            yield (
                f"Mean {label} by {self._label(group)}",
                f"""SELECT ?group (AVG(?value) AS ?mean) (COUNT(?image) AS ?images)
                WHERE {{ ?image {self._lexicon.compact(group)} ?group ; {name} ?value }}
                GROUP BY ?group
                ORDER BY DESC(?mean)""",
            )

    def _label(self, prop: Term) -> str:
        return self._lexicon.label(prop)
