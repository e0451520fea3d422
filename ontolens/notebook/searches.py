"""Hits as captioned pictures, and the rows of a SPARQL query with their images."""

from collections.abc import Sequence
from contextlib import suppress

from markupsafe import Markup

from ontolens.errors import OntolensError, counted
from ontolens.images.thumbnails import Thumbnails
from ontolens.notebook import markup
from ontolens.reopening import reopened
from ontolens.searching.hits import Hit, Hits, told
from ontolens.searching.rows import shown_rows
from ontolens.searching.sparql import Answer
from ontolens.searching.tiles import Panel, panel
from ontology import terms
from ontology.terms import Term

_MOST_PICTURES = 60
_MOST_RESULTS = 10
_ICON = 56


def of_hit(hit: Hit) -> str:
    with suppress(OntolensError), reopened(hit.collection) as view:
        if hit.path:
            shown = panel(view, [], [hit], set(view.details.values()))
            return markup.box(hit.name, [_tiles(shown), _reasons([hit])], shown.is_simulated)
    rows = [("rank", hit.rank), ("distance", hit.distance), *hit.annotations.items()]
    return markup.box(hit.name, [markup.table(["property", "value"], rows), _reasons([hit])])


def of_hits(hits: Hits, most: int = _MOST_PICTURES) -> str:
    """As a table if there are no pictures: the hits are vectors, or the collection has moved."""
    header, *rows = shown_rows(hits[: markup.MOST_ROWS])
    cells = [[int(rank), name, markup.Cell(distance, True), *rest] for rank, name, distance, *rest in rows]
    parts: list[str] = [markup.table(header, cells, len(hits))]
    is_simulated = False
    with suppress(OntolensError):
        if hits and hits[0].path:
            with reopened(hits[0].collection) as view:
                shown = panel(view, hits.queries[:most], hits.hits[:most], hits.details)
            more = f"The first {most} hits of {len(hits):,}." * (len(hits) > most)
            parts, is_simulated = [_tiles(shown), more], shown.is_simulated
    if hits.conditions:
        counts = [(each.condition, each.alone, each.cumulative) for each in hits.conditions]
        parts += [markup.table(["Images that pass", "alone", "so far"], counts), _reasons(hits.hits[:most])]
    return markup.box(f"Nearest to {hits.query}", [hits.among, *parts, *hits.notes], is_simulated)


def of_several(results: Sequence[Hits]) -> str:
    shown = results[:_MOST_RESULTS]
    boxes = [of_hits(hits, max(10, _MOST_PICTURES // len(shown))) for hits in shown]
    more = [markup.box(f"The first {len(shown)} results of {len(results):,}.", [])] * (len(results) > len(shown))
    return "\n".join(boxes + more)


def _tiles(shown: Panel) -> Markup:
    return markup.macro("tiles", [(tile, markup.data_url(tile.picture)) for tile in (*shown.queries, *shown.hits)])


def _reasons(hits: Sequence[Hit]) -> Markup:
    rows = [
        (hit.rank, hit.name, reason.condition, markup.Cell("; ".join(map(told, reason.facts))))
        for hit in hits
        for reason in hit.why or ()
    ]
    return markup.table(["rank", "name", "passes", "because"], rows)


def of_answer(answer: Answer) -> str:
    """Terms are shown as a query would write them."""
    pictures, is_simulated = dict[Term, markup.Cell](), False
    rows = answer.terms[: markup.MOST_ROWS]
    with suppress(OntolensError), reopened(answer.collection) as view:
        thumbnails, is_simulated = Thumbnails(view), view.has_simulated or bool(view.simulated_scores)
        for term in {term for row in rows for term in row if term and terms.is_image(term)}:
            if image := view.reader.image_of(term):
                if picture := thumbnails.of_image(image):
                    picture.thumbnail((_ICON, _ICON))
                pictures[term] = markup.Cell(image.name, picture=markup.data_url(picture))

    def shown(term: Term | None) -> object:
        return term and (
            terms.to_python(term) if terms.is_literal(term) else pictures.get(term) or answer.compact(term)
        )

    table = markup.table(answer.variables, [list(map(shown, row)) for row in rows], len(answer))
    return markup.box(counted(len(answer), "row"), [table, *answer.notes], is_simulated)
