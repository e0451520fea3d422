"""The commands that show what a collection holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import counted, listed

if TYPE_CHECKING:
    from ontolens.summary import PropertySummary
    from ontolens.term_tree import Branch

_MOST_LINES = 60


def info(collection: options.CollectionPath, format: options.FormatOption = Format.TABLE) -> None:
    """Show what a collection holds, and what it can be filtered on."""
    with opened(collection) as opened_collection:
        summary = opened_collection.info()
    rows = [[each.name, each.term, str(each.images), _values(each)] for each in summary.properties]
    table = [["property", "in SPARQL", "images", "values"], *rows]
    if format == Format.JSON:
        print_json(summary)
    elif format == Format.CSV:
        print_csv(table)
    else:
        simulated = f", {summary.simulated:,} of them simulated" if summary.simulated else ""
        resolution = f", {summary.ground_resolution:g} m pixels" if summary.ground_resolution else ""
        say(f"{collection}: {counted(summary.images, 'image')}{simulated}. Revision {summary.revision}.")
        say(f"Descriptor: {summary.descriptor or 'none yet'} ({summary.dimension} dimensions{resolution}).")
        if summary.learned_by:
            say(f"Distance: learned from {', '.join(summary.learned_by)}.")
        say(f"Triples: {summary.triples:,} asserted and {summary.inferred:,} inferred.")
        for source, count in summary.sources.items():
            say(f"  {count:,} from {source}")
        if summary.judgments:
            say(f"Judgments: {', '.join(f'{count:,} of {study}' for study, count in summary.judgments.items())}.")
        for source, count in summary.judgment_files.items():
            say(f"  {count:,} in {source}")
        if summary.marks:
            say(f"Marks: {summary.marks:,}, on the hits of {counted(summary.marked_queries, 'query')}.")
        if rows:
            say("")
            print_table(table, right=[2])
        for prop in (each for each in summary.properties if each.hierarchy):
            lines = [_line(*each) for each in _flattened(prop.hierarchy, 1)]
            more = [f"  and {len(lines) - _MOST_LINES:,} more; see `ontolens terms`"] * (len(lines) > _MOST_LINES)
            say("\n".join(["", f"{prop.name}:", *lines[:_MOST_LINES], *more]))
    warn(*summary.outdated)


def _values(prop: "PropertySummary") -> str:
    if prop.range:
        return f"{prop.range[0]:.8g} to {prop.range[1]:.8g}"
    shown = [f"{value} ({count:,})" for value, count in prop.values.items()]
    return listed(shown, most=3 if prop.distinct > len(shown) else 15, total=prop.distinct)


def terms(
    collection: options.CollectionPath,
    under: Annotated[str | None, typer.Argument(metavar="[TERM]", help="Show only what lies under this.")] = None,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Show the hierarchy of all known terms, used or not, with the number of images under each."""
    with opened(collection) as opened_collection:
        tree = opened_collection.terms(under)
    if format == Format.JSON:
        print_json(tree)
    elif format == Format.CSV:
        rows = ([depth, each.label, each.term, each.images] for depth, each in _flattened(tree, 0))
        print_csv([["depth", "label", "term", "images"], *rows])
    else:
        say("\n".join(_line(*each) for each in _flattened(tree, 0)))


def _flattened(tree: Sequence["Branch"], depth: int) -> Iterator[tuple[int, "Branch"]]:
    for branch in tree:
        yield depth, branch
        yield from _flattened(branch.below, depth + 1)


def _line(depth: int, branch: "Branch") -> str:
    return f"{'  ' * depth}{' '.join(branch.label.split())} ({branch.images:,})  {branch.term}"


def check(
    collection: options.CollectionPath,
    reasoner: Annotated[bool, typer.Option("--reasoner", help="Also run HermiT, which needs Java.")] = False,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="Stop HermiT after this long.")] = 300,
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Find contradictions, values out of range, unknown terms and missing files. Exits with 1 on an error."""
    with opened(collection) as opened_collection:
        report = opened_collection.check(reasoner=reasoner, timeout=timeout)
    if format == Format.JSON:
        print_json(report)
    elif format == Format.CSV:
        rows = (
            [each.kind.value, each.is_error, each.subject, each.message, "; ".join(each.sources)]
            for each in report.problems
        )
        print_csv([["kind", "is_error", "subject", "message", "sources"], *rows])
        warn(*report.notes)
    else:
        seen = Counter[tuple[str, bool]]()
        for each in report.problems:
            seen[each.kind, each.is_error] += 1
            if seen[each.kind, each.is_error] <= _MOST_LINES:
                stop = "." * (not each.message.endswith("?"))
                say(f"{'Error' if each.is_error else 'Warning'}, {each.kind}: {each.subject} {each.message}{stop}")
                if each.sources:
                    say(f"  In {listed(each.sources, '; ')}")
        if hidden := sum(max(0, count - _MOST_LINES) for count in seen.values()):
            say(f"And {hidden:,} more. --format csv lists all.")
        errors, warnings = len(report.errors), len(report.problems) - len(report.errors)
        say(
            f"{counted(errors, 'error')} and {counted(warnings, 'warning')}."
            if report.problems
            else "No problems found."
        )
        lines = [f"  {construct}: {listed(names)}" for construct, names in report.left_out.items()]
        for line in ["Inference leaves out these axioms, in whole or in part:"] * bool(lines) + lines + report.notes:
            say(line)
    raise typer.Exit(1 if report.errors else 0)
