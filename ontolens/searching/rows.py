"""Results as the rows of a table."""

from collections.abc import Iterable, Sequence

from ontolens.searching.hits import Annotations, Hits


def headings(annotations: Iterable[Annotations]) -> list[str]:
    return list(dict.fromkeys(prop for each in annotations for prop in each))


def annotated_rows(fixed: Sequence[str], found: Sequence[tuple[Sequence[object], Annotations]]) -> list[list[object]]:
    """A header, and for each image its cells under `fixed` and then its annotations."""
    props = headings(annotations for _, annotations in found)
    rows: list[list[object]] = [[*fixed, *(f":{prop}" if prop in fixed else prop for prop in props)]]
    for cells, annotations in found:
        values = map(annotations.get, props)
        rows.append([*cells, *("; ".join(map(str, each)) if isinstance(each, list) else each for each in values)])
    return rows


def hit_rows(results: Sequence[Hits]) -> list[list[object]]:
    found = [((hit.rank, hit.name, hit.distance, hits.query), hit.annotations) for hits in results for hit in hits]
    return annotated_rows(["rank", "name", "distance", "query"], found)
