"""Printing search results."""

from collections.abc import Sequence

from ontolens.cli.options import Format
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import counted
from ontolens.searching.explanation import Fact
from ontolens.searching.hits import Hits, as_text
from ontolens.searching.rows import headings, hit_rows


def print_hits(results: Sequence[Hits], format: Format) -> None:
    if format == Format.JSON:
        print_json([each.to_dict() for each in results] if len(results) > 1 else results[0].to_dict())
    elif format == Format.CSV:
        print_csv(hit_rows(results))
    else:
        for position, hits in enumerate(results):
            if position:
                say("")
            _print_table(hits)
            if hits.conditions is not None:
                _print_explanation(hits)
    warn(*dict.fromkeys(note for hits in results for note in hits.notes))


def _print_table(hits: Hits) -> None:
    say(f"Nearest to {hits.query}, of {counted(hits.candidates, 'candidate')}{hits.distance_note}:")
    props = [prop for prop in headings(hit.annotations for hit in hits) if prop not in hits.details]
    rows = [
        [str(hit.rank), hit.name, f"{hit.distance:#.4g}", *(as_text(hit.annotations.get(prop, "")) for prop in props)]
        for hit in hits
    ]
    if rows:
        print_table([["rank", "name", "distance", *props], *rows], right=[0, 2])


def _print_explanation(hits: Hits) -> None:
    say("")
    if not hits.conditions:
        say("There is no filter, so every image passes.")
        return
    say("Images that pass:")
    counts = [[f"{each.alone:,}", f"{each.cumulative:,}", each.condition] for each in hits.conditions]
    print_table([["alone", "so far", "condition"], *counts], right=[0, 1])
    for hit in hits:
        say(f"\n{hit.rank}. {hit.name}")
        for reason in hit.why or ():
            say(f"  {reason.condition}")
            for line in map(_told, reason.facts) if reason.facts else ["holds, with no value to show"]:
                say("    " + line.replace("\n", " "))


def _told(fact: Fact) -> str:
    said = f"{fact.property}{f' of {fact.subject}' if fact.subject else ''} = {as_text(fact.value)}"
    if fact.inferred:
        causes = " and ".join(map(_told, fact.because))
        return f"{said}, inferred from {causes or 'statements about other resources'}"
    places = [each.source + ("" if each.row is None else f", row {each.row}") for each in fact.sources]
    return f"{said} ({'; '.join(places)})" if places else said
