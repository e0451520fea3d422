"""What an evaluation returns."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ontolens.errors import OntolensError, counted
from ontolens.reports.style import PAGE_WIDTH
from ontolens.storage.records import ImageRecord
from retrieval.measures import FALSE_POSITIVE_RATES, RECALL_LEVELS, Measures

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame
    from ontolens.reports.figures import Figures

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
    precision_recall: list[float] = field(repr=False)
    """Interpolated precision at recall 0, 0.1 and so on."""
    roc: list[float] = field(repr=False)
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


class Shown(NamedTuple):
    image: ImageRecord
    label: str
    """Its class, if there are classes."""
    mark: int | None
    """1 if relevant, 0 if not, -1 if not judged, and None for the query."""


class Example(NamedTuple):
    """One query under one model, with its main measure and its first hits."""

    model: str
    value: float
    query: Shown
    hits: list[Shown]


@dataclass(frozen=True)
class Evaluation:
    """How well each model searches, as in `models["model2"]["map"]`. A notebook shows it as a table."""

    models: dict[str, Model]
    """model1; model2 if there is a filter; model3 if a distance was learned."""
    descriptors: dict[str, dict[str, Model]]
    """The same for each descriptor, the collection's own first."""
    differences: list[Difference]
    queries: list[str]
    classes: list[str]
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
    is_partial: bool
    """Whether only some hits were marked, so that recall is unknown."""
    is_simulated: bool
    notes: list[str]
    examples: dict[str, list[Example]] = field(compare=False)
    """The "Best" and the "Worst" queries."""
    collection: Path = field(compare=False)
    """The folder, where `figures` finds the pictures."""

    @property
    def title(self) -> str:
        return " against ".join(each.title for each in self.models.values())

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
            | _ends(model.intervals[name])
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

    def to_dataframe(self, per: Literal["measure", "query", "class", "difference"] = "measure") -> "DataFrame":
        """In long form: a row for each model and measure, query or class, or for each difference between models."""
        from ontolens.notebook.frames import of_rows

        def differences() -> list[Row]:
            return [
                {"comparison": each.comparison, "measure": each.measure, "mean": each.mean}
                | _ends(each.interval)
                | {"p_value": each.p_value}
                for each in self.differences
            ]

        rows = {"measure": self.summary, "query": self.per_query, "class": self.per_class, "difference": differences}
        if per not in rows:
            raise OntolensError(f"per is one of {', '.join(rows)}, and not {per!r}.")
        numbers = dict.fromkeys([*TITLES, "value", "low", "high", "random_order", "p_value"], float)
        return of_rows(rows[per](), numbers | {"predicted": str})

    def figures(self, width: float = PAGE_WIDTH, style: Mapping[str, Any] | None = None) -> "Figures":
        """The report's matplotlib figures by name: comparison, curves, confusion, best-queries and worst-queries.

        They are laid out for `width` inches, such as 3.4 for one column. `style` holds matplotlib settings,
        such as {"font.family": "serif"}.
        """
        from ontolens.reports.model_comparison import evaluation_figures

        return evaluation_figures(self, width, style)

    def __repr__(self) -> str:
        measure, title = next(iter(self.titles.items()))
        means = ", ".join(f"{each.title} {with_interval(each[measure], None)}" for each in self.models.values())
        simulated = " on simulated data" * self.is_simulated
        return f"<Evaluation of {counted(len(self.queries), 'query')}{simulated}. {title}: {means}>"

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_evaluation

        return of_evaluation(self)


def _ends(interval: Interval) -> Row:
    return dict(zip(("low", "high"), interval or (None, None), strict=True))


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
