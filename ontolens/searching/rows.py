"""Results as the rows of a table."""

from collections.abc import Iterable, Sequence

from ontolens.searching.hits import Annotations, Hits, as_text

HIT_COLUMNS = {"rank": int, "name": str, "distance": float, "query": str}


def headings(annotations: Iterable[Annotations]) -> list[str]:
    return list(dict.fromkeys(prop for each in annotations for prop in each))


def annotated_header(fixed: Sequence[str], props: Iterable[str]) -> list[object]:
    return [*fixed, *(f":{prop}" if prop in fixed else prop for prop in props)]


def annotated_row(cells: Sequence[object], annotations: Annotations, props: Iterable[str]) -> list[object]:
    values = map(annotations.get, props)
    return [*cells, *("; ".join(map(str, each)) if isinstance(each, list) else each for each in values)]


def shown_rows(hits: Hits) -> list[list[str]]:
    """For reading: rounded, and without the details. The header comes first."""
    props = [prop for prop in headings(hit.annotations for hit in hits) if prop not in hits.details]
    return [["rank", "name", "distance", *props]] + [
        [str(hit.rank), hit.name, f"{hit.distance:#.4g}", *(as_text(hit.annotations.get(prop, "")) for prop in props)]
        for hit in hits
    ]


def hit_cells(results: Sequence[Hits]) -> list[tuple[Sequence[object], Annotations]]:
    """Each hit's values of HIT_COLUMNS, and its annotations."""
    return [((hit.rank, hit.name, hit.distance, hits.query), hit.annotations) for hits in results for hit in hits]


def hit_rows(results: Sequence[Hits]) -> list[list[object]]:
    found = hit_cells(results)
    props = headings(annotations for _, annotations in found)
    return [annotated_header(list(HIT_COLUMNS), props), *(annotated_row(*each, props) for each in found)]
