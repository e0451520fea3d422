"""What `correlate` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ontolens.errors import counted
from ontolens.evaluating.results import Interval, with_interval
from ontolens.reports.style import PAGE_WIDTH
from retrieval.index import Floats

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame
    from ontolens.reports.figures import Figures


@dataclass(frozen=True)
class Correlation:
    metric: str
    spearman: float
    low: float | None
    high: float | None
    """The 95% bootstrap interval. None with too few groups."""
    r_squared: float
    gap: float
    """How much weaker it is than the strongest, signs aside."""
    gap_low: float | None
    gap_high: float | None

    @property
    def interval(self) -> Interval:
        return _interval(self.low, self.high)

    def shown(self) -> list[str]:
        gap = with_interval(self.gap, _interval(self.gap_low, self.gap_high)) if self.gap else ""
        return [self.metric, with_interval(self.spearman, self.interval, "+.3f"), f"{self.r_squared:.3f}", gap]


@dataclass(frozen=True)
class Correlations:
    """How closely each metric follows a score. A notebook shows it as a table."""

    score: str
    metrics: list[Correlation]
    """The strongest first."""
    images: int
    groups: int
    subset: str
    """The filter that picked the images."""
    is_simulated: bool
    notes: list[str]
    values: dict[str, Floats]
    """The score's and each metric's, image by image."""
    labels: dict[str, str]

    @property
    def title(self) -> str:
        groups = f" in {counted(self.groups, 'group')}" * (self.groups < self.images)
        passing = f" that pass {self.subset}" * bool(self.subset)
        return f"Correlation with {self.score}, over {counted(self.images, 'image')}{groups}{passing}"

    def to_dataframe(self) -> "DataFrame":
        """A row for each metric, the strongest first."""
        from ontolens.notebook.frames import of_records

        return of_records(Correlation, self.metrics)

    def figures(self, width: float = PAGE_WIDTH, style: Mapping[str, Any] | None = None) -> "Figures":
        """matplotlib figures by name: "correlations" and "metrics". The arguments are those of `Evaluation.figures`."""
        from ontolens.reports.correlations import correlation_figures

        return correlation_figures(self, width, style)

    def __repr__(self) -> str:
        lines = [f"  {with_interval(each.spearman, each.interval, '+.3f')}  {each.metric}" for each in self.metrics]
        return "\n".join([f"{self.title}, by Spearman:", *lines, *["Simulated data."] * self.is_simulated, *self.notes])

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_correlations

        return of_correlations(self)


def _interval(low: float | None, high: float | None) -> Interval:
    return None if low is None or high is None else (low, high)
