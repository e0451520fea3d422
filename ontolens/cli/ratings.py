"""Printing scores, and the figures on raters."""

from dataclasses import astuple, fields

from ontolens.cli.options import Format
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import counted
from ontolens.rating.ratings import Rater, Ratings, Score

_MOST_ROWS = 20


def print_ratings(ratings: Ratings, format: Format) -> None:
    if format == Format.TABLE:
        for each in ratings.imports:
            say(f"{each}\n")
        _print_scores(ratings)
        _print_raters(ratings.raters)
    else:
        warn(*map(str, ratings.imports))
        if format == Format.JSON:
            print_json(ratings.to_dict())
        else:
            print_csv([[each.name for each in fields(Score)], *map(astuple, ratings.scores)])
    warn(*ratings.notes)


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _print_scores(ratings: Ratings) -> None:
    scored = f"{counted(len(ratings.scores), 'image')} scored from {counted(ratings.judgments, 'judgment')}"
    say(f"{scored} of {ratings.study}. {ratings.settings}.")
    say(f"Split-half reliability: {_shown(ratings.reliability, '.3f') or 'unknown, from so few judgments'}.\n")
    rows = [
        [
            str(rank),
            each.name,
            _shown(each.elo, ".0f"),
            "" if each.elo is None else f"{each.elo_low:.0f} to {each.elo_high:.0f}",
            str(each.comparisons),
            f"{each.bradley_terry:.0f} ± {each.standard_error:.0f}",
        ]
        for rank, each in enumerate(ratings.scores, 1)
    ]
    if len(rows) > _MOST_ROWS + 1:
        gap = ["", f"({len(rows) - _MOST_ROWS:,} more; see --format csv)", "", "", "", ""]
        rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2] = [gap]
    header = ["rank", "name", "Elo", "95% of shuffles", "comparisons", "Bradley-Terry"]
    print_table([header, *rows], right=[0, 2, 3, 4, 5])


def _print_raters(raters: list[Rater]) -> None:
    if not raters:
        return
    shown = (
        raters if len(raters) <= _MOST_ROWS else sorted(raters, key=lambda each: (not each.flagged, -each.judgments))
    )
    rows = [
        [
            each.name,
            str(each.judgments),
            _shown(each.self_consistency, ".2f"),
            str(each.repeats),
            _shown(each.agreement, ".2f"),
            str(each.shared_pairs),
            "left out" if each.left_out else "flagged" * each.flagged,
        ]
        for each in shown[:_MOST_ROWS]
    ]
    say("")
    header = ["rater", "judgments", "self-consistency", "repeats", "agreement", "shared pairs", "note"]
    print_table([header, *rows], right=range(1, 6))
    if len(raters) > _MOST_ROWS:
        say(f"({len(raters) - _MOST_ROWS:,} more; see --report or --format json)")
