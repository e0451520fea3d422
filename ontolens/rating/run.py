"""A whole `rate`: reading the files, scoring, and the report. matplotlib is imported only for a report."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from ontolens.arguments import check_keywords, optional_path, paths
from ontolens.computed import predictions_in_force
from ontolens.errors import OntolensError, plain_errors
from ontolens.files import StrPath
from ontolens.rating.options import JudgmentOptions, RateOptions, check_options
from ontolens.rating.rate import chosen_study, rate_collection, rate_files, rate_study
from ontolens.rating.ratings import Ratings
from ontolens.rating.reading import JudgmentsFile
from ontolens.searching.conditions import used_property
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
        files = _opened(given, outputs, options)
        ratings = rate_files(files, chosen_study(files, study), options)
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
    with workspace.read() as view:
        files = _opened(given, outputs, options)
        grouping = None if by is None else used_property(view, by)
        predictions = predictions_in_force(view.reader)
        study = chosen_study(files, study)
        is_storing = bool(files) or workspace.database.is_writable
        if not is_storing:
            ratings = rate_study(view.reader, study, options)
            ratings.notes.append("The collection is read-only, so these scores are not stored.")
    if is_storing:
        with workspace.write("rate") as writer:
            ratings = rate_collection(writer, files, study, options)
    if any(outputs):
        from ontolens.reports.complexity_study import report_on_collection

        with workspace.read() as view:
            report_on_collection(view, ratings, grouping, *outputs)
    if predictions:
        from ontolens.predicting.predict import predict_again

        ratings.notes += predict_again(workspace, predictions)
    return ratings


def _opened(given: Sequence[Path], outputs: Outputs, options: RateOptions) -> list[JudgmentsFile]:
    check_keywords(options, RateOptions)
    check_options(options)
    for name in JudgmentOptions.__annotations__:
        if options.get(name) and not given:
            raise OntolensError(f"--{name.removesuffix('s')} applies to a judgments file, and none was given.")
    if any(outputs):
        from ontolens.reports.page import check_places

        check_places(*outputs)
    return [JudgmentsFile(path, options) for path in given]
