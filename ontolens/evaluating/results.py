"""What an evaluation returns."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from retrieval.measures import FALSE_POSITIVE_RATES, RECALL_LEVELS, Measures

Interval = tuple[float, float] | None
Row = dict[str, Any]

TITLES = {
    "map": "MAP",
    "r_precision": "R-precision",
    "error_rate": "Error rate",
    "auc": "AUC",
    "precision": "Precision at {k}",
    "recall": "Recall at {k}",
    "f": "F at {k}",
    "map_at_k": "MAP at {k}",
    "map_within_top_k": "MAP within the top {k}",
    "r_precision_within_top_k": "R-precision within the top {k}",
    "bulls_eye": "Bull's-eye score",
    "unjudged": "Unjudged share of the top {k}",
}


@dataclass(frozen=True)
class Model:
    """Means over the queries, by the names in TITLES. A measure that is unknown or undefined is None."""

    name: str
    descriptor: str
    measures: dict[str, float | None]
    intervals: dict[str, Interval]
    random_order: dict[str, float | None]
    """The same candidates in random order; for Model 3, in the order of a query drawn at random."""
    candidates: float
    precision_recall: list[float]
    """Interpolated precision at recall 0, 0.1 and so on."""
    roc: list[float]
    """The true positive rate at a false positive rate of 0, 0.01 and so on."""
    per_query: Measures = field(repr=False)
    predicted: list[str | None] = field(repr=False)
    """For each query, the class of its first hit."""

    def __getitem__(self, measure: str) -> float | None:
        return self.measures[measure]

    @property
    def title(self) -> str:
        return title_of(self.name)

    def to_dict(self) -> Row:
        curves = {
            "precision_recall": list(zip(RECALL_LEVELS.tolist(), self.precision_recall, strict=False)),
            "roc": list(zip(FALSE_POSITIVE_RATES.tolist(), self.roc, strict=False)),
        }
        details = {"intervals": self.intervals, "random_order": self.random_order, "candidates": self.candidates}
        return self.measures | details | curves


@dataclass(frozen=True)
class Difference:
    """One model less another, on the same queries."""

    comparison: str
    measure: str
    mean: float
    interval: Interval
    p_value: float | None

    def __str__(self) -> str:
        p_value = "" if self.p_value is None else ", p < 0.001" if self.p_value < 0.001 else f", p = {self.p_value:.3f}"
        return with_interval(self.mean, self.interval, "+.3f") + p_value


@dataclass(frozen=True)
class Evaluation:
    models: dict[str, Model]
    """model1; model2 if there is a filter; model3 if a distance was learned."""
    descriptors: dict[str, dict[str, Model]]
    """The same for each descriptor, the collection's own first."""
    differences: list[Difference]
    queries: list[str] = field(repr=False)
    classes: list[str] = field(repr=False)
    """Of each query. Empty with qrels."""
    k: int
    images: int
    groups: int
    folds: int
    relevant: str
    filter_by: str
    grouped_by: str
    subset: str
    """The filter that picked the images that took part."""
    left_out: int
    """Queries with nothing relevant."""
    unfiltered: int
    """Queries that lack a value of the filter."""
    cannot_lose: bool
    is_circular: bool
    is_simulated: bool
    notes: list[str]

    @property
    def titles(self) -> dict[str, str]:
        """Of the measures that are known. The main one comes first: MAP, or else precision."""
        known = [name for name in TITLES if name in self.models["model1"].per_query]
        names = known if "map" in known else ["precision", *known]
        return {name: TITLES[name].format(k=self.k) for name in names}

    def all_models(self) -> Iterator[Model]:
        return (model for models in self.descriptors.values() for model in models.values())

    def summary(self) -> list[Row]:
        """A row for each descriptor, model and measure."""
        return [
            {"descriptor": model.descriptor, "model": model.name, "measure": name, "value": model[name]}
            | dict(zip(("low", "high"), model.intervals[name] or (None, None), strict=True))
            | {"random_order": model.random_order.get(name)}
            for model in self.all_models()
            for name in self.titles
        ]

    def per_query(self) -> list[Row]:
        """A row for each descriptor, model and query."""
        rows = []
        for model in self.all_models():
            columns = {name: list(map(defined, model.per_query[name].tolist())) for name in self.titles}
            for place in sorted(range(len(self.queries)), key=self.queries.__getitem__):
                row: Row = {"descriptor": model.descriptor, "model": model.name, "query": self.queries[place]}
                row |= {"class": self.classes[place], "predicted": model.predicted[place]} if self.classes else {}
                rows.append(row | {name: column[place] for name, column in columns.items()})
        return rows

    def per_class(self) -> list[Row]:
        """A row for each descriptor, model and class of query."""
        members: dict[str, list[int]] = {}
        for place, name in enumerate(self.classes):
            members.setdefault(name, []).append(place)
        return [
            {"descriptor": model.descriptor, "model": model.name, "class": name, "queries": len(places)}
            | {measure: mean(model.per_query[measure][places]) for measure in self.titles}
            for model in self.all_models()
            for name, places in sorted(members.items())
        ]

    def to_dict(self) -> Row:
        plain = {name: value for name, value in vars(self).items() if isinstance(value, int | str)}
        descriptors = {
            descriptor: {name: model.to_dict() for name, model in models.items()}
            for descriptor, models in self.descriptors.items()
        }
        own = next(iter(descriptors))
        found = {"models": descriptors[own], "descriptor": own, "differences": list(map(asdict, self.differences))}
        found |= {"descriptors": descriptors} if len(descriptors) > 1 else {}
        return found | {"queries": len(self.queries)} | plain | {"notes": self.notes, "per_class": self.per_class()}


def title_of(model: str) -> str:
    return model.replace("model", "Model ")


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def mean(values: np.ndarray) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else None


def with_interval(value: float | None, interval: Interval, form: str = ".3f") -> str:
    if value is None:
        return ""
    return f"{value:{form}}" + (f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else "")
