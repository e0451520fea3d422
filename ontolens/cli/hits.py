"""Printing search results."""

from collections.abc import Sequence

from ontolens.cli.options import Format
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import counted
from ontolens.searching.hits import Hits, as_text


def print_hits(results: Sequence[Hits], format: Format) -> None:
    if format == Format.JSON:
        print_json([each.to_dict() for each in results] if len(results) > 1 else results[0].to_dict())
    elif format == Format.CSV:
        _print_csv(results)
    else:
        for position, hits in enumerate(results):
            if position:
                say("")
            _print_table(hits)
    warn(*dict.fromkeys(note for hits in results for note in hits.notes))


def _properties(results: Sequence[Hits]) -> list[str]:
    return list(dict.fromkeys(prop for hits in results for hit in hits for prop in hit.annotations))


def _print_table(hits: Hits) -> None:
    say(f"Nearest to {hits.query}, of {counted(hits.candidates, 'candidate')}{hits.distance_note}:")
    props = [prop for prop in _properties([hits]) if prop not in hits.details]
    rows = [
        [str(hit.rank), hit.name, f"{hit.distance:#.4g}", *(as_text(hit.annotations.get(prop, "")) for prop in props)]
        for hit in hits
    ]
    if rows:
        print_table([["rank", "name", "distance", *props], *rows], right=[0, 2])


def _print_csv(results: Sequence[Hits]) -> None:
    props, fixed = _properties(results), ["rank", "name", "distance", "query"]
    rows: list[list[object]] = [[*fixed, *(f":{prop}" if prop in fixed else prop for prop in props)]]
    for hits in results:
        for hit in hits:
            values = (hit.annotations.get(prop) for prop in props)
            cells = ["; ".join(map(str, each)) if isinstance(each, list) else each for each in values]
            rows.append([hit.rank, hit.name, hit.distance, hits.query, *cells])
    print_csv(rows)
