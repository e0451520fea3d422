"""The `info` operation: what a collection holds, and what it can be filtered on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ontolens.cache.view import View
from ontolens.computed import outdated
from ontolens.storage.judgments import Ballots, judgment_files, studies
from ontolens.storage.records import REMOVABLE_SOURCES, SourceKind
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology.terms import Term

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
    outdated: list[str]
    """What needs computing again."""
    properties: list[PropertySummary]


def summarise(view: View) -> Summary:
    reader = view.reader
    sources = reader.sources()
    inferred = sum(count for source, count in sources.items() if source.kind == SourceKind.INFERENCE)
    props = [prop for prop in view.predicates - {ns.NAME, ns.FILE_PATH} if view.holder_count(prop)]
    summaries = [_property(view, prop) for prop in props if prop != ns.TYPE or view.values(prop) != {ns.IMAGE}]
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
        outdated=outdated(reader),
        properties=sorted(summaries, key=lambda each: (not each.term.startswith("ol:"), each.name.casefold())),
    )


def _property(view: View, prop: Term) -> PropertySummary:
    column, lexicon = view.column(prop), view.lexicon
    pairs = np.unique(column.values.astype(np.int64) << 32 | column.rows)  # Two sources may say the same.
    ids, counts = np.unique(pairs >> 32, return_counts=True)
    span, values = None, Counter[str]()
    if column.is_number.all():
        span = (float(column.numbers.min()), float(column.numbers.max()))
    else:
        commonest = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        text = view.reader.texts(ids[commonest].tolist())
        for position in commonest:
            values[as_cell(lexicon.plain(text[int(ids[position])]))] += int(counts[position])
    return PropertySummary(
        lexicon.heading(prop), lexicon.compact(prop), view.holder_count(prop), len(ids), span, dict(values)
    )
