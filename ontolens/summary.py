"""The `info` operation: what a collection holds, and what it can be filtered on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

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


def summarise(view: View) -> Summary:
    reader = view.reader
    sources, hierarchy = reader.sources(), reader.hierarchy()
    inferred = sum(count for source, count in sources.items() if source.kind == SourceKind.INFERENCE)
    props = [prop for prop in view.predicates - {ns.NAME, ns.FILE_PATH} if view.holder_count(prop)]
    summaries = [
        _property(view, prop, hierarchy) for prop in props if prop != ns.TYPE or view.values(prop) != {ns.IMAGE}
    ]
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
        judgments={study: Ballots(reader, study).count() for study in studies(reader)},
        judgment_files=judgment_files(reader),
        marks=len(MarkBook(reader).marks()),
        marked_queries=len(MarkBook(reader).queries()),
        outdated=outdated(reader),
        properties=sorted(summaries, key=lambda each: (not each.term.startswith("ol:"), each.name.casefold())),
    )


def _counts(view: View, prop: Term) -> tuple[np.ndarray, np.ndarray]:
    """The ids of a property's values, and how many images have each."""
    column = view.column(prop)
    pairs = np.unique(column.values.astype(np.int64) << 32 | column.rows)  # Two sources may say the same.
    return np.unique(pairs >> 32, return_counts=True)


def _term_counts(view: View, prop: Term) -> Counter[Term]:
    column = view.column(prop)
    if not (text := view.reader.texts(np.unique(column.values[column.kinds == Kind.RESOURCE]).tolist())):
        return Counter()
    ids, counts = _counts(view, prop)
    return Counter(
        {text[each]: count for each, count in zip(ids.tolist(), counts.tolist(), strict=True) if each in text}
    )


def _property(view: View, prop: Term, hierarchy: Hierarchy) -> PropertySummary:
    column, lexicon, (ids, counts) = view.column(prop), view.lexicon, _counts(view, prop)
    span, values, tree = None, Counter[str](), []
    if column.is_number.all():
        span = (float(column.numbers.min()), float(column.numbers.max()))
    else:
        commonest = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        text = view.reader.texts(ids[commonest].tolist())
        for position in commonest:
            values[as_cell(lexicon.plain(text[int(ids[position])]))] += int(counts[position])
        tree = TermTree(view, hierarchy, _term_counts(view, prop)).roots()
    names = lexicon.heading(prop), lexicon.compact(prop)
    is_flat = not any(each.below for each in tree)
    return PropertySummary(*names, view.holder_count(prop), len(ids), span, dict(values), [] if is_flat else tree)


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
