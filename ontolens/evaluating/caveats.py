"""What the reader of an evaluation must be told."""

import numpy as np

from ontolens.errors import counted, listed
from ontolens.evaluating.results import Difference, Evaluation
from ontolens.evaluating.running import Outcome
from ontolens.evaluating.trial import Searched, Trial
from ontolens.labels import Labels
from retrieval.resampling import LEAST_GROUPS


def caveats(evaluation: Evaluation, trial: Trial, second: Outcome | None, left_out: np.ndarray) -> list[str]:
    """`second` is Model 2's outcome, and `left_out` the queries with nothing relevant."""
    notes = []
    if len(left_out):
        why = why_left_out(trial, left_out)
        notes.append(f"Left out {counted(len(left_out), 'query')} with nothing relevant. {why}".strip())
    if evaluation.groups < LEAST_GROUPS:
        notes.append(f"The queries come from fewer than {LEAST_GROUPS} groups, too few for an interval.")
    if second:
        notes += _filter_notes(evaluation, second, trial)
    return notes + _learning_notes(evaluation.differences)


def why_left_out(trial: Trial, queries: np.ndarray) -> str:
    if not isinstance(labels := trial.relevance, Labels):
        return ""
    sizes, in_gallery = (
        np.bincount(labels.classes),
        np.isin(np.arange(len(labels.values)), labels.classes[trial.gallery]),
    )
    causes: dict[str, list[str]] = {}
    for number in np.unique(labels.classes[queries]):
        if not in_gallery[number]:
            cause = "Not among the images searched"
        elif sizes[number] == 1:
            cause = "A class with only one member"
        else:
            cause = "All other members are copies, or in the query's own group or fold"
        causes.setdefault(cause, []).append(labels.names[number])
    return " ".join(f"{cause}: {listed(sorted(names), '; ')}." for cause, names in sorted(causes.items()))


def _learning_notes(differences: list[Difference]) -> list[str]:
    """R-precision, unlike MAP, does not rise when the gallery is gathered into clumps."""
    gains = {each.measure: each for each in differences if each.comparison.startswith("Model 3")}
    if not gains or ((interval := gains["r_precision"].interval) and interval[0] > 0):
        return []
    doubt = " MAP rises a little even when there is nothing to learn." * (gains["map"].mean > 0)
    return [f"The learned distance is not clearly better: R-precision changes by {gains['r_precision']}.{doubt}"]


def _filter_notes(evaluation: Evaluation, second: Outcome, trial: Trial) -> list[str]:
    notes = []
    if evaluation.unfiltered:
        lacking = evaluation.filter_by if isinstance(trial.filter, Searched) else f"value of {evaluation.filter_by}"
        notes.append(f"Unfiltered, for lack of a {lacking}: {counted(evaluation.unfiltered, 'query')}.")
    if empty := int(np.count_nonzero(second.candidates == 0)):
        notes.append(f"The filter leaves no candidates for {counted(empty, 'query')}, which score 0.")
    if evaluation.is_circular:
        notes.append(
            f"The comparison is circular: the filter on {evaluation.filter_by} decides relevance by itself, since every"
            " image that passes it is relevant. Filter by something that is known of a query before its class is."
        )
    elif evaluation.cannot_lose:
        notes.append(
            "Every relevant image passes the filter, so Model 2 cannot lose, and its gain has no p-value."
            " It would gain in random order too."
        )
    elif not trial.is_partial:
        share = 1 - second.passed.sum() / second.relevant.sum()
        notes.append(f"The filter removes {share:.1%} of the relevant images, which count as misses.")
    return notes
