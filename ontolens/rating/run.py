"""The `rate` operation: reading the files, scoring, and the report. matplotlib is imported only for a report."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from complexity.elo import EloSettings
from ontolens.arguments import check_keywords, optional_path, paths
from ontolens.cache.view import View
from ontolens.computed import DEFAULT_STUDY
from ontolens.errors import OntolensError, listed, plain_errors
from ontolens.files import StrPath
from ontolens.rating.files.questions import checked_questions, chosen_study
from ontolens.rating.files.reading import ImportReport, Sheet, read_sheets
from ontolens.rating.importing import import_sheets, pool_sheets
from ontolens.rating.options import JudgmentOptions, RateOptions, check_options, elo_settings
from ontolens.rating.rate import predictions_to_keep, rate_study, restore_predictions
from ontolens.rating.ratings import Ratings
from ontolens.rating.scoring import rate_tally
from ontolens.rating.storing import Basis, store_scores
from ontolens.rating.tally import Tally
from ontolens.searching.conditions import used_property
from ontolens.storage.reader import Reader
from ontolens.workspace import Workspace


class Outputs(NamedTuple):
    report: Path | None
    figures: Path | None


def rate(
    *judgments: StrPath | Iterable[StrPath],
    study: str | None = None,
    report: StrPath | None = None,
    figures: StrPath | None = None,
    **options: Unpack[RateOptions],
) -> Ratings:
    """Score whatever judgments files compare, with no collection. The options are those of `Collection.rate`."""
    given, outputs = paths(*judgments), Outputs(optional_path(report), optional_path(figures))
    if not given:
        raise OntolensError("Nothing to rate. Give a collection, or --judgments FILE.")
    with plain_errors():
        sheets, name = _opened(given, study, outputs, options)
        checked_questions(sheets, name, [], study is not None)
        ballots, images, imports = pool_sheets(sheets)
        settings, least = elo_settings(EloSettings(), options), options.get("min_consistency")
        ratings = rate_tally(name, Tally.of(ballots), dict(enumerate(images)), settings, least)
        ratings.imports = imports
        ratings.notes += _case_notes(images)
        if any(outputs):
            from ontolens.reports.complexity_study import report_on_files

            report_on_files(ratings, given, *outputs)
    return ratings


def rate_workspace(
    workspace: Workspace,
    given: Sequence[Path],
    study: str | None,
    outputs: Outputs,
    by: str | None,
    options: RateOptions,
) -> Ratings:
    def scored(reader: Reader, imports: list[ImportReport]) -> tuple[Basis, Ratings]:
        ratings = rate_study(reader, name, options)
        ratings.imports = imports
        if not workspace.database.is_writable:
            ratings.notes.append("The collection is read-only, so these scores are not stored.")
        return Basis.of(reader, name), ratings

    def draw(reader: Reader, ratings: Ratings) -> None:
        if any(outputs):
            from ontolens.reports.complexity_study import report_on_collection

            report_on_collection(View(reader, workspace.cache), ratings, grouping, *outputs)

    with workspace.read() as view:
        sheets, name = _opened(given, study, outputs, options)
        grouping = None if by is None else used_property(view, by)
        predictions = predictions_to_keep(view.reader, name)
        if not sheets:  # With nothing to import, the fit keeps no rater waiting.
            basis, ratings = scored(view.reader, [])
            draw(view.reader, ratings)
            if not workspace.database.is_writable:
                return ratings
    with workspace.write("rate") as writer:
        if is_due := bool(sheets) or not basis.holds(writer):
            basis, ratings = scored(writer, import_sheets(writer, name, sheets, is_named=study is not None))
        ratings.notes += store_scores(writer, basis, ratings.scores, ratings.settings, options.get("min_consistency"))
        if is_due:
            draw(writer, ratings)  # Within the write, so that a report that fails leaves nothing imported.
    ratings.notes += restore_predictions(workspace, predictions)
    return ratings


def _opened(
    given: Sequence[Path], study: str | None, outputs: Outputs, options: RateOptions
) -> tuple[list[Sheet], str]:
    """The sheets, and the study that they go into."""
    check_keywords(options, RateOptions)
    check_options(options)
    for name in JudgmentOptions.__annotations__:
        if options.get(name) and not given:
            raise OntolensError(f"--{name.removesuffix('s')} applies to a judgments file, and none was given.")
    if any(outputs):
        from ontolens.reports.page import check_places

        check_places(*outputs)
    sheets = [sheet for path in given for sheet in read_sheets(path, options, study or DEFAULT_STUDY)]
    return sheets, chosen_study(sheets, study)


def _case_notes(names: list[str]) -> list[str]:
    spellings = {name.casefold(): name for name in names}
    twins = [f"{name} and {spellings[name.casefold()]}" for name in names if spellings[name.casefold()] != name]
    return [f"Taken to be different images, though only letter case differs: {listed(twins, '; ')}."] if twins else []
