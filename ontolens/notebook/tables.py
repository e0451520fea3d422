"""The results that a notebook shows as tables."""

from dataclasses import astuple, fields
from typing import TYPE_CHECKING

from markupsafe import Markup

from ontolens.errors import counted, listed
from ontolens.evaluating import tables
from ontolens.notebook.markup import MOST_ROWS, Cell, box, table
from ontolens.searching.rows import annotated_header, headings

if TYPE_CHECKING:
    from ontolens.browsing.listing import Listing
    from ontolens.checking.problems import CheckReport
    from ontolens.evaluating.correlations import Correlations
    from ontolens.evaluating.results import Evaluation
    from ontolens.rating.ratings import Ratings
    from ontolens.suggesting.results import Suggestions
    from ontolens.summary import PropertySummary, Summary

_MOST_SCORES = 10


def _grid(grid: tables.Grid) -> Markup:
    return table(grid[0], grid[1:])


def of_evaluation(evaluation: "Evaluation") -> str:
    parts = [" ".join(tables.protocol(evaluation)), _grid(tables.measures(evaluation)), tables.legend(evaluation)]
    parts += [_grid(tables.descriptors(evaluation))] if len(evaluation.descriptors) > 1 else []
    parts += [_grid(tables.differences(evaluation, main_only=True)), *evaluation.notes]
    return box(evaluation.title, parts, evaluation.is_simulated)


def of_correlations(found: "Correlations") -> str:
    header = ["Metric", "Spearman", "R²", "Weaker than the first by"]
    legend = (
        "In brackets: 95% bootstrap intervals. The first was picked on these images, so its lead flatters a little."
    )
    parts = [table(header, [each.shown() for each in found.metrics]), legend, *found.notes]
    return box(found.title, parts, found.is_simulated)


def of_ratings(ratings: "Ratings") -> str:
    def rounded(value: object) -> object:
        return Cell(f"{value:.0f}", is_number=True) if isinstance(value, float) else value

    scores = ratings.scores[:_MOST_SCORES]
    header = [each.name for each in fields(scores[0])] if scores else []
    rows = [list(map(rounded, astuple(each))) for each in scores]
    reliability = "unknown" if ratings.reliability is None else f"{ratings.reliability:.3f}"
    about = f"{ratings.settings}. Split-half reliability: {reliability}."
    title = f"{counted(len(ratings.scores), 'image')} scored from {counted(ratings.judgments, 'judgment')}"
    parts = [about, table(header, rows, len(ratings.scores)), *ratings.notes]
    return box(f"{title} of {ratings.study}", parts, bool(ratings.simulated))


def of_suggestions(found: "Suggestions") -> str:
    def confidence(value: float | None) -> Cell:
        return Cell("" if value is None else f"{value:.3f}", is_number=True)

    parts: list[str] = [f"Held out, {found.accuracy:.1%} of {counted(found.examples, 'example')} get their own value."]
    for title, some in (("Suggestions:", found.suggestions), ("Annotations that look wrong:", found.doubtful)):
        rows = [
            (
                each.name,
                each.annotated,
                each.value or "unlike anything here",
                confidence(each.confidence),
                each.neighbours[:1],
            )
            for each in some[:MOST_ROWS]
        ]
        parts += [title, table(["name", "annotated", "suggested", "confidence", "most like"], rows, len(some))] * bool(
            some
        )
    return box(f"Suggested {found.property}", [*parts, *found.notes], found.is_simulated)


def of_listing(listing: "Listing") -> str:
    shown = listing.images[:MOST_ROWS]
    props = headings(each.annotations for each in shown)
    rows = [[each.name, *map(each.annotations.get, props)] for each in shown]
    title = f"{len(listing.images):,} of {counted(listing.total, 'image')}"
    return box(title, [table(annotated_header(["name"], props), rows, len(listing.images)), *listing.notes])


def of_summary(summary: "Summary") -> str:
    def values(prop: "PropertySummary") -> str:
        if prop.range:
            return f"{prop.range[0]:.6g} to {prop.range[1]:.6g}"
        return listed([f"{value} ({count:,})" for value, count in prop.values.items()], total=prop.distinct)

    about = f"Descriptor: {summary.descriptor or 'none yet'}, with {summary.dimension} dimensions."
    about += f" Distance: learned from {', '.join(summary.learned_by)}." * bool(summary.learned_by)
    rows = [(each.name, each.term, each.images, values(each)) for each in summary.properties]
    parts = [about, table(["property", "in SPARQL", "images", "values"], rows), *summary.outdated]
    return box(counted(summary.images, "image"), parts, bool(summary.simulated))


def of_check(report: "CheckReport") -> str:
    rows = [
        ("error" if each.is_error else "warning", each.kind.value, f"{each.subject} {each.message}", each.sources)
        for each in report.problems
    ]
    left_out = [f"Inference leaves out {construct}: {listed(names)}" for construct, names in report.left_out.items()]
    return box(counted(len(rows), "problem"), [table(["", "kind", "problem", "in"], rows), *left_out, *report.notes])
