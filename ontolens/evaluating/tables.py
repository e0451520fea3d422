"""An evaluation in words and as tables to read, for the terminal and the report alike."""

from ontolens.errors import counted
from ontolens.evaluating.results import Evaluation, with_interval

Grid = list[list[str]]  # The header comes first.

_COMPARED = ("map", "r_precision", "error_rate", "auc", "precision")


def protocol(evaluation: Evaluation) -> list[str]:
    relevant = f"the same {evaluation.relevant}" if evaluation.relevant else "as marked"
    by = f" by {evaluation.grouped_by}" if evaluation.grouped_by else ""
    queries = f"{counted(len(evaluation.queries), 'query')} in {counted(evaluation.groups, 'group')}{by}"
    images = counted(evaluation.images, "image") + (f" that pass {evaluation.subset}" if evaluation.subset else "")
    lines = [
        f"{queries}, against {images}. Descriptor: {evaluation.models['model1'].descriptor}. Relevant: {relevant}."
    ]
    models = ["Model 1 ranks every image."]
    if "model2" in evaluation.models:
        models.append(f"Model 2 first keeps those with the query's {evaluation.filter_by}.")
    if "model3" in evaluation.models:
        models.append(f"Model 3 is Model {len(models)} under a learned distance.")
    lines.append(" ".join(models))
    if evaluation.folds > 1:
        lines.append(f"Each of {evaluation.folds} folds in turn holds the queries, and the rest are the gallery.")
    return lines


def measures(evaluation: Evaluation) -> Grid:
    """Means with their 95% intervals, and then the baselines."""
    models = list(evaluation.models.values())
    shuffled = [each for each in models if each.random_order]
    header = ["Measure", *(each.title for each in models), *(f"Random {each.name[-1]}" for each in shuffled)]
    return [header] + [
        [
            title,
            *(with_interval(each[name], each.intervals[name]) for each in models),
            *(with_interval(each.random_order.get(name), None) for each in shuffled),
        ]
        for name, title in evaluation.titles.items()
    ]


def legend(evaluation: Evaluation) -> str:
    """For the table of measures."""
    text = "In brackets: 95% intervals, for new queries against these same images."
    if evaluation.models["model1"].random_order:
        text += " Random is that model's candidates in random order."
    return text + " Random 3 ranks them by the learned distance from another query." * ("model3" in evaluation.models)


def descriptors(evaluation: Evaluation) -> Grid:
    name, title = next(iter(evaluation.titles.items()))
    return [[f"{title} by descriptor", *(each.title for each in evaluation.models.values())]] + [
        [descriptor, *(with_interval(each[name], each.intervals[name]) for each in models.values())]
        for descriptor, models in evaluation.descriptors.items()
    ]


def compared(evaluation: Evaluation) -> list[str]:
    """The main measures that are known."""
    return [name for name in evaluation.titles if name in _COMPARED]


def differences(evaluation: Evaluation, *, main_only: bool) -> Grid:
    titles, shown = evaluation.titles, compared(evaluation)[: 1 if main_only else None]
    return [["Difference", "Measure", "Mean (95% interval)"]] + [
        [each.comparison, titles[each.measure], str(each)] for each in evaluation.differences if each.measure in shown
    ]
