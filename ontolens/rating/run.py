"""A whole `rate`: reading the files, scoring, and the report. matplotlib is imported only for a report."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from ontolens.arguments import check_keywords, optional_path, paths
from ontolens.cache.view import View
from ontolens.computed import DEFAULT_STUDY, predictions_in_force
from ontolens.errors import OntolensError, plain_errors
from ontolens.files import StrPath
from ontolens.rating.options import JudgmentOptions, RateOptions, check_options
from ontolens.rating.rate import checked_questions, chosen_study, rate_collection, rate_files, rate_study
from ontolens.rating.ratings import Ratings
from ontolens.rating.reading import Sheet, read_sheets
from ontolens.rating.storing import Basis, store_scores
from ontolens.searching.conditions import used_property
from ontolens.storage.judgments import Ballots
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
        ratings = rate_files(sheets, name, options)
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
    def draw(reader: Reader, ratings: Ratings) -> None:
        if any(outputs):
            from ontolens.reports.complexity_study import report_on_collection

            report_on_collection(View(reader, workspace.cache), ratings, grouping, *outputs)

    with workspace.read() as view:
        sheets, name = _opened(given, study, outputs, options)
        grouping = None if by is None else used_property(view, by)
        # The study's own is due even if it is withdrawn already, as by a run that was killed.
        in_force, made = predictions_in_force(view.reader), view.reader.setting("predictions", {})
        predictions = [each for each in made if each in in_force or made[each]["options"]["study"] == name]
        basis = None if sheets else Basis.of(view.reader, name)
        if basis:  # With nothing to import, the fit keeps no rater waiting.
            ratings = rate_study(view.reader, name, options)
            if not workspace.database.is_writable:
                ratings.notes.append("The collection is read-only, so these scores are not stored.")
            draw(view.reader, ratings)
            if not workspace.database.is_writable:
                return ratings
    with workspace.write("rate") as writer:
        if sheets:
            asked = writer.setting(f"questions {name}", [""]) if Ballots(writer, name).count() else []
            writer.set_setting(f"questions {name}", checked_questions(sheets, name, asked, study is not None))
        if basis and basis.holds(writer):
            least = options.get("min_consistency")
            ratings.notes += store_scores(writer, basis, ratings.scores, ratings.settings, least)
        else:
            ratings = rate_collection(writer, sheets, name, options)
            draw(writer, ratings)  # Within the write, so that a report that fails leaves nothing imported.
    if predictions:
        from ontolens.predicting.predict import predict_again

        ratings.notes += predict_again(workspace, predictions)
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
