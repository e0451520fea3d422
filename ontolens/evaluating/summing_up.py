"""From each query's measures to means, intervals and differences."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ontolens.errors import OntolensError
from ontolens.evaluating.caveats import caveats, why_left_out
from ontolens.evaluating.examples import extremes
from ontolens.evaluating.results import TITLES, Difference, Evaluation, Interval, Model, defined, mean, title_of
from ontolens.evaluating.running import Outcome
from ontolens.evaluating.trial import Searched, Trial
from ontolens.labels import Labels
from retrieval.index import Floats
from retrieval.resampling import Resampled

Outcomes = dict[str, dict[str, Outcome]]  # By descriptor, the collection's own first, and model.


def sum_up(trial: Trial, outcomes: Outcomes, k: int, collection: Path) -> Evaluation:
    (own, own_outcomes), *others = outcomes.items()
    labels = trial.relevance if isinstance(trial.relevance, Labels) else None
    if not own_outcomes:
        raise OntolensError(
            f"Nothing is relevant to any query. {' '.join([*trial.notes, why_left_out(trial, trial.queries)])}"
        )
    first, second = own_outcomes["model1"], own_outcomes.get("model2")
    names = [name for name in TITLES if name in first.measures]
    values = {
        (descriptor, model): np.column_stack([outcome.measures[name] for name in names])
        for descriptor, models in outcomes.items()
        for model, outcome in models.items()
    }
    pairs = {
        f"{title_of(model)} - {title_of(earlier)}": ((own, model), (own, earlier))
        for earlier, model in pairwise(own_outcomes)
    } | {
        f"{other} - {own}, {title_of(model)}": ((other, model), (own, model))
        for other, models in others
        for model in models
    }
    changes = [values[one] - values[other] for one, other in pairs.values()]
    groups = trial.groups[first.queries]
    ends = Resampled(np.hstack([*values.values(), *changes]), groups).intervals().reshape(-1, len(names), 2)
    intervals = {
        key: dict(zip(names, map(_interval, each), strict=True))
        for key, each in zip([*values, *pairs], ends, strict=True)
    }

    # With marks on hits alone, nobody knows what the filter has removed.
    is_known = second is not None and not trial.is_partial
    cannot_lose = bool(is_known and second and (second.passed == second.relevant).all())
    is_circular = bool(is_known and second and trial.filter and _is_circular(trial.filter, second))
    differences = []
    for comparison, change in zip(pairs, changes, strict=True):
        is_fair = not ((cannot_lose or is_circular) and comparison == "Model 2 - Model 1")
        p_values = Resampled(change, groups).p_values() if is_fair else np.full(len(names), np.nan)
        differences += [
            Difference(comparison, name, difference, intervals[comparison][name], defined(p_value))
            for name, column, p_value in zip(names, change.T, p_values, strict=True)
            if (difference := mean(column)) is not None
        ]
    descriptors = {
        descriptor: {
            name: _model(name, descriptor, outcome, intervals[descriptor, name], labels)
            for name, outcome in models.items()
        }
        for descriptor, models in outcomes.items()
    }
    left_out = np.setdiff1d(trial.queries, first.queries)
    evaluation = Evaluation(
        descriptors[own],
        descriptors,
        differences,
        queries=[trial.images[each].name for each in first.queries],
        classes=[labels.names[each] for each in labels.classes[first.queries]] if labels else [],
        k=k,
        images=len(trial.gallery),
        groups=len(np.unique(groups)),
        folds=sum(1 for _ in trial.splits(for_learning="model3" in own_outcomes)),
        relevant=labels.heading if labels else "",
        filter_by=trial.filter.heading if trial.filter else "",
        grouped_by=trial.grouped_by,
        subset=trial.subset,
        left_out=len(left_out),
        unfiltered=int(np.count_nonzero(~trial.filter.is_complete[first.queries])) if trial.filter else 0,
        cannot_lose=cannot_lose,
        is_circular=is_circular,
        is_partial=trial.is_partial,
        is_simulated=trial.is_simulated,
        notes=list(trial.notes),
        examples=extremes(trial, own_outcomes, "precision" if trial.is_partial else "map"),
        collection=collection,
    )
    evaluation.notes.extend(caveats(evaluation, trial, second, left_out))
    return evaluation


def _interval(ends: Floats) -> Interval:
    return (float(ends[0]), float(ends[1])) if np.isfinite(ends).all() else None


def _model(
    name: str, descriptor: str, outcome: Outcome, intervals: dict[str, Interval], labels: Labels | None
) -> Model:
    unknown: dict[str, float | None] = dict.fromkeys(TITLES.keys() - {"unjudged"})
    measures = unknown | {name: mean(values) for name, values in outcome.measures.items()}
    first_hits = outcome.hits[:, 0].tolist() if labels else []
    return Model(
        name,
        descriptor,
        {each: measures[each] for each in TITLES if each in measures},
        intervals,
        {name: mean(values) for name, values in outcome.in_random_order.items()},
        float(outcome.candidates.mean()),
        outcome.precision_recall.mean(axis=0).tolist(),
        outcome.roc.mean(axis=0).tolist(),
        outcome.measures,
        [labels.names[labels.classes[hit]] if labels and hit >= 0 else None for hit in first_hits],
    )


def _is_circular(filter_: Labels | Searched, second: Outcome) -> bool:
    """Whether all that passes the filter is relevant, wherever the filter applies."""
    applies = filter_.is_complete[second.queries]
    return bool(second.candidates[applies].any() and (second.candidates == second.passed)[applies].all())
