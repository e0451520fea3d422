"""The `info` operation: what a collection holds, and what it can be filtered on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ontolens.browsing.catalogue import spread_of
from ontolens.cache.view import View
from ontolens.computed import outdated
from ontolens.errors import OntolensError
from ontolens.storage.judgments import Ballots, judgment_files, studies
from ontolens.storage.marks import MarkBook
from ontolens.storage.records import REMOVABLE_SOURCES, SourceKind
from ontolens.tables.reading import as_cell
from ontolens.term_tree import Branch, TermTree
from ontology import namespaces as ns
from ontology.hierarchy import Hierarchy
from ontology.lexicon import did_you_mean
from ontology.terms import Kind, Term

MOST_VALUES = 30


@dataclass(frozen=True)
class PropertySummary:
    name: str
    """For `--has` and tables."""
    term: str
    """For SPARQL."""
    images: int
    distinct: int
    range: tuple[float, float] | None
    values: dict[str, int]
    """How many images have each of the commonest values, inferred ones included. Empty for numbers."""
    hierarchy: list[Branch]
    """The terms in use, if some lie under others."""


@dataclass(frozen=True)
class Summary:
    images: int
    simulated: int
    descriptor: str | None
    dimension: int
    ground_resolution: float | None
    learned_by: list[str]
    """The properties that the distance was learned from. Empty if search uses the plain one."""
    revision: int
    triples: int
    inferred: int
    sources: dict[str, int]
    """The number of triples in force from each file, from edits, and from each computation."""
    judgments: dict[str, int]
    """Their number in each study."""
    judgment_files: dict[str, int]
    marks: int
    """Hits marked relevant or irrelevant, those of removed images included."""
    marked_queries: int
    outdated: list[str]
    """What needs computing again."""
    properties: list[PropertySummary]

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_summary

        return of_summary(self)


@dataclass(frozen=True)
class Holdings:
    """The part of a `Summary` that needs no count of the triples."""

    judgments: dict[str, int]
    marks: int
    marked_queries: int
    properties: list[PropertySummary]


def holdings(view: View) -> Holdings:
    reader, hierarchy = view.reader, view.reader.hierarchy()
    props = [prop for prop in view.predicates - {ns.NAME, ns.FILE_PATH} if view.holder_count(prop)]
    summaries = [
        _property(view, prop, hierarchy) for prop in props if prop != ns.TYPE or view.terms(prop) != {ns.IMAGE}
    ]
    return Holdings(
        judgments={study: Ballots(reader, study).count() for study in studies(reader)},
        marks=len(MarkBook(reader).marks()),
        marked_queries=len(MarkBook(reader).queries()),
        properties=sorted(summaries, key=lambda each: (not each.term.startswith("ol:"), each.name.casefold())),
    )


def summarise(view: View) -> Summary:
    reader, sources = view.reader, view.reader.sources()
    inferred = sum(count for source, count in sources.items() if source.kind == SourceKind.INFERENCE)
    return Summary(
        images=reader.image_count(),
        simulated=int(np.count_nonzero(view.column(ns.SIMULATED).numbers == 1)),
        descriptor=reader.setting("descriptor", {}).get("name"),
        dimension=view.dimension,
        ground_resolution=reader.setting("ground_resolution"),
        learned_by=view.learned_by,
        revision=view.revision.number,
        triples=sum(sources.values()) - inferred,
        inferred=inferred,
        sources={source.shown: count for source, count in sources.items() if source.kind in REMOVABLE_SOURCES},
        judgment_files=judgment_files(reader),
        outdated=outdated(reader),
        **vars(holdings(view)),
    )


def _term_counts(view: View, prop: Term) -> Counter[Term]:
    column = view.column(prop)
    if not (column.kinds == Kind.RESOURCE).any():
        return Counter()
    spread, is_term = spread_of(view, prop), column.kinds[column.runs[:-1]] == Kind.RESOURCE
    texts = view.reader.texts(spread.ids[is_term].tolist()).values()
    return Counter(dict(zip(texts, spread.bins.totals[is_term].tolist(), strict=True)))


def _property(view: View, prop: Term, hierarchy: Hierarchy) -> PropertySummary:
    lexicon, spread = view.lexicon, spread_of(view, prop)
    values, tree = Counter[str](), []
    if not spread.span:
        counts = spread.bins.totals
        commonest = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        for term, position in zip(view.reader.texts(spread.ids[commonest].tolist()).values(), commonest, strict=True):
            values[as_cell(lexicon.plain(term))] += int(counts[position])
        tree = TermTree(view, hierarchy, _term_counts(view, prop)).roots()
    names, sizes = (
        (lexicon.heading(prop), lexicon.compact(prop)),
        (view.holder_count(prop), view.column(prop).distinct_count),
    )
    is_flat = not any(each.below for each in tree)
    return PropertySummary(*names, *sizes, spread.span, dict(values), [] if is_flat else tree)


def known_terms(view: View, under: str | None) -> list[Branch]:
    """Every term, used or not, or those under one."""
    lexicon, hierarchy, counts = view.lexicon, view.reader.hierarchy(), Counter[Term]()
    for prop in view.predicates:
        counts |= _term_counts(view, prop)
    stated = {*hierarchy.parents, *(each for parents in hierarchy.parents.values() for each in parents)}
    tree = TermTree(view, hierarchy, {term: counts[term] for term in stated | lexicon.classes() if term[0] == "<"})
    if under is None:
        return tree.roots()
    if (term := lexicon.term_called(under, None, counts)) is None or term not in lexicon:
        raise OntolensError(f"No term is called {under!r}.{did_you_mean(under, lexicon.labels_for(None))}")
    return [tree.branch(term)]
