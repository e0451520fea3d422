"""Printing evaluations and suggestions."""

from collections.abc import Sequence

from ontolens.cli.options import Format
from ontolens.cli.output import print_csv, print_json, print_table, say, warn
from ontolens.errors import counted
from ontolens.evaluating import tables
from ontolens.evaluating.results import Evaluation, Row
from ontolens.suggesting.results import UNLIKE, Suggestion, Suggestions


def print_evaluation(evaluation: Evaluation, format: Format, per: str | None = None) -> None:
    rows = {"query": evaluation.per_query, "class": evaluation.per_class}.get(per or "", evaluation.summary)()
    if format == Format.JSON:
        print_json(evaluation.to_dict() | ({f"per_{per}": rows} if per else {}))
    elif format == Format.CSV:
        print_csv([list(rows[0]), *(list(row.values()) for row in rows)])
    else:
        say("\n".join(tables.protocol(evaluation)) + "\n")
        _print_rows(rows) if per else _print_summary(evaluation)
    warn(*["From simulated data."] * evaluation.is_simulated, *evaluation.notes)


def _print_summary(evaluation: Evaluation) -> None:
    print_table(tables.measures(evaluation))
    say(tables.legend(evaluation))
    if len(evaluation.descriptors) > 1:
        say("")
        print_table(tables.descriptors(evaluation))
    if evaluation.differences:
        say("")
        print_table(tables.differences(evaluation, main_only=True))


def _print_rows(rows: Sequence[Row]) -> None:
    def shown(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)

    numeric = [place for place, value in enumerate(rows[0].values()) if isinstance(value, int | float)]
    print_table([list(rows[0]), *(list(map(shown, row.values())) for row in rows)], right=numeric)


def print_suggestions(found: Suggestions, format: Format, *, is_accepting: bool) -> None:
    if format == Format.JSON:
        print_json(found.to_dict())
    elif format == Format.CSV:
        header = ["name", "kind", "suggested", "confidence", "nearest", "annotated", "accepted", "neighbours"]
        kinds = [(UNLIKE if each.is_unlike else "suggestion", each) for each in found.suggestions]
        rows = (
            [each.name, kind, each.value, each.confidence, each.nearest, each.annotated, each.is_accepted, near]
            for kind, each in [*kinds, *(("looks wrong", each) for each in found.doubtful)]
            for near in ["; ".join(each.neighbours)]
        )
        print_csv([header, *rows])
    else:
        say(
            f"Learned from the {found.property} of {counted(found.examples, 'image')}."
            f" Held out, {found.accuracy:.1%} of them get their own."
        )
        _print_suggested("Suggestions:", found.suggestions, is_accepting)
        _print_suggested("Annotations that look wrong, the most doubtful first:", found.doubtful, False)
    hint = ["Nothing was stored. --accept MIN stores the suggestions of at least that confidence."]
    has_unannotated = any(each.value and not (each.annotated or each.is_outside) for each in found.suggestions)
    warn(*["From simulated data."] * found.is_simulated, *found.notes, *hint * (has_unannotated and not is_accepting))


def _print_suggested(title: str, found: Sequence[Suggestion], is_accepting: bool) -> None:
    if not found:
        return
    has_annotated = any(each.annotated for each in found)
    say(f"\n{title}")
    _print_rows(
        [
            {"name": each.name}
            | ({"annotated": each.annotated} if has_annotated else {})
            | {"suggested": each.value or f"{UNLIKE} (nearest: {each.nearest})", "confidence": each.confidence}
            | ({} if each.doubt is None else {"doubt": each.doubt})
            | ({"accepted": "yes" * each.is_accepted} if is_accepting else {})
            | {"most like": each.neighbours[0]}
            for each in found
        ]
    )
