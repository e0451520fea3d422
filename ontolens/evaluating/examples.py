"""The best and the worst queries of an evaluation, with their first hits."""

from collections.abc import Mapping

import numpy as np

from ontolens.evaluating.results import Example, Shown
from ontolens.evaluating.running import Outcome
from ontolens.evaluating.trial import Trial
from ontolens.labels import Labels

_QUERIES_SHOWN = 3


def extremes(trial: Trial, outcomes: Mapping[str, Outcome], measure: str) -> dict[str, list[Example]]:
    """By the last model's measure, and one from each class. Each query has an example under each model."""
    labels = trial.relevance if isinstance(trial.relevance, Labels) else None
    last = list(outcomes.values())[-1]

    def shown(position: int, mark: int | None) -> Shown:
        return Shown(trial.images[position], labels.names[labels.classes[position]] if labels else "", mark)

    def example(model: str, place: int) -> Example:
        outcome = outcomes[model]
        hits = zip(outcome.hits[place].tolist(), outcome.marks[place].tolist(), strict=True)
        query, value = shown(int(outcome.queries[place]), None), float(outcome.measures[measure][place])
        return Example(model, value, query, [shown(hit, mark) for hit, mark in hits if hit >= 0])

    def first_of_each_class(places: np.ndarray) -> list[Example]:
        if labels:
            places = places[np.sort(np.unique(labels.classes[last.queries[places]], return_index=True)[1])]
        return [example(model, place) for place in places[:_QUERIES_SHOWN] for model in outcomes]

    better, worse = np.array_split(np.argsort(-last.measures[measure], kind="stable"), 2)
    return {"Best": first_of_each_class(better), "Worst": first_of_each_class(worse[::-1])}
