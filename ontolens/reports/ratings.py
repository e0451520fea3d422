"""The parts of the complexity report that need only the judgments."""

from dataclasses import astuple, fields

import numpy as np

from complexity.raters import LEAST_CONSISTENCY, LEAST_REPEATS
from ontolens.rating.ratings import Agreement, Rater, Ratings, Score
from ontolens.reports import plots
from ontolens.reports.page import Page, Section, Table
from ontolens.storage.records import short_name

_MOST_IN_MATRIX = 12


def page(ratings: Ratings, place: str, is_simulated: bool, notes: list[str], sections: list[Section]) -> Page:
    facts = {
        "Scored images": f"{len(ratings.scores):,}",
        "Judgments": f"{ratings.judgments:,}",
        "Raters": f"{len(ratings.raters):,}" if ratings.raters else "not named",
        "Split-half reliability": "unknown" if ratings.reliability is None else f"{ratings.reliability:.2f}",
    }
    title = f"{ratings.study.replace('_', ' ').capitalize()} from pairwise judgments"
    subtitle = f"{place}. {ratings.settings}."
    return Page(
        "ratings", title, subtitle, is_simulated or bool(ratings.simulated), facts, ratings.notes + notes, sections
    )


def _table(name: str, kind: type, rows: list[Score] | list[Rater] | list[Agreement], *, is_folded: bool) -> Table:
    formats = dict.fromkeys(("elo", "elo_low", "elo_high", "bradley_terry", "standard_error"), ".0f")
    return Table(name, [each.name for each in fields(kind)], list(map(astuple, rows)), formats, is_folded)


def ranking(ratings: Ratings) -> Section:
    panels = {}
    if played := [each for each in ratings.scores if each.elo is not None]:
        elo, low, high = np.array([(each.elo, each.elo_low, each.elo_high) for each in played]).T
        panels["Elo, with 95% of the shuffles"] = [short_name(each.name) for each in played], elo, low, high
    score, margin = np.array([(each.bradley_terry, 1.96 * each.standard_error) for each in ratings.scores]).T
    names = [short_name(each.name) for each in ratings.scores]
    panels["Bradley-Terry, with its 95% interval"] = names, score, score - margin, score + margin
    return Section(
        "Scores in rank order",
        "Elo's interval shows only how much the order of the judgments matters. Bradley-Terry's shows how much a score"
        " could differ if the study were run again.",
        ("ranking", plots.ranking(panels)),
        [_table("scores", Score, ratings.scores, is_folded=True)],
    )


def raters(ratings: Ratings) -> Section:
    if not ratings.raters:
        return Section("Raters", "The judgments name no rater.")
    text = (
        "Pearson correlations of the verdicts, with left, same and right as 1, 0 and -1. Self-consistency is over a"
        " rater's repeats, and agreement is with the mean of the others. A rater is flagged below"
        f" {LEAST_CONSISTENCY} on {LEAST_REPEATS} repeats or more."
    )
    tables = [_table("raters", Rater, ratings.raters, is_folded=False)]
    if 1 < len(ratings.raters) <= _MOST_IN_MATRIX:
        text += " The matrix has self-consistency on its diagonal, and the number of pairs in brackets."
        tables.append(_matrix(ratings))
    if ratings.agreement:
        tables.append(_table("agreement", Agreement, ratings.agreement, is_folded=True))
    return Section("Raters", text, None, tables)


def _matrix(ratings: Ratings) -> Table:
    found = {(each.rater, each.other): (each.correlation, each.pairs) for each in ratings.agreement}
    found |= {(each.name, each.name): (each.self_consistency, each.repeats) for each in ratings.raters}
    cells = {key: f"{'none' if r is None else format(r, '.2f')} ({pairs:,})" for key, (r, pairs) in found.items()}
    names = [each.name for each in ratings.raters]
    return Table(
        "rater-matrix", ["rater", *names], [[one, *(cells.get((one, other)) for other in names)] for one in names]
    )
