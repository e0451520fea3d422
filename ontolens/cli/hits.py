"""Printing search results."""

from collections.abc import Sequence

from ontolens.cli.options import Format
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import counted
from ontolens.searching.hits import Hits, told
from ontolens.searching.rows import hit_rows, shown_rows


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
    if hits:
        print_table(shown_rows(hits), right=[0, 2])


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
            for line in map(told, reason.facts) if reason.facts else ["holds, with no value to show"]:
                say("    " + line.replace("\n", " "))
