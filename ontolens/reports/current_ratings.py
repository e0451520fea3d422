"""A study's scores and report as they stand, stored nowhere. matplotlib is imported only for a report."""

from ontolens.cache.view import View
from ontolens.rating.options import RateOptions, check_options
from ontolens.rating.rate import rate_study
from ontolens.rating.ratings import Ratings
from ontolens.rating.storing import last_scoring
from ontolens.reports.destinations import Destination
from ontolens.searching.conditions import used_property


def current_ratings(
    view: View, study: str, min_consistency: float | None, report: Destination, by: str | None
) -> Ratings:
    if min_consistency is None:
        min_consistency = last_scoring(view.reader, study).min_consistency
    options: RateOptions = {"min_consistency": min_consistency}
    check_options(options)
    grouping = None if by is None else used_property(view, by)
    ratings = rate_study(view.reader, study, options)
    if report is not None:
        from ontolens.reports.complexity_study import report_on_collection
        from ontolens.reports.page import check_places

        check_places(report, None)
        report_on_collection(view, ratings, grouping, report, None)
    return ratings
