"""The figures of `correlate`."""

from ontolens.evaluating.correlations import Correlations
from ontolens.reports import plots
from ontolens.reports.figures import Figures, Style, finished, for_paper


def correlation_figures(found: Correlations, width: float, style: Style | None) -> Figures:
    labels = {name: label[:1].upper() + label[1:] for name, label in found.labels.items()}
    if len(set(labels.values())) < len(labels):
        labels = {name: name for name in labels}
    scores = found.values[found.score]
    estimates = {labels[each.metric]: plots.Estimate(each.spearman, each.interval) for each in found.metrics}
    points = {labels[each.metric]: (scores, found.values[each.metric], each.r_squared) for each in found.metrics}
    with for_paper(width, style):
        figures = {
            "correlations": plots.correlations(estimates, found.labels[found.score]),
            "metrics": plots.regressions(points, labels[found.score]),
        }
        return finished(figures, found.is_simulated)
