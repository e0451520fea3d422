"""What `rate` returns."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from complexity.elo import EloSettings
from ontolens.rating.files.reading import ImportReport
from ontolens.reports.style import PAGE_WIDTH

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame
    from ontolens.reports.figures import Figures, Style


@dataclass(frozen=True)
class Score:
    name: str
    elo: float | None
    """The mean over the shuffles. None for an image that no random pair links to the rest."""
    elo_low: float | None
    elo_high: float | None
    comparisons: int
    """The judgments behind `elo`: those on random pairs."""
    bradley_terry: float
    standard_error: float
    judgments: int
    """The judgments behind `bradley_terry`: all of them."""


@dataclass(frozen=True)
class Rater:
    name: str
    judgments: int
    self_consistency: float | None
    repeats: int
    agreement: float | None
    """With the mean verdict of the others."""
    shared_pairs: int
    flagged: bool
    left_out: bool


@dataclass(frozen=True)
class Agreement:
    rater: str
    other: str
    correlation: float | None
    pairs: int


@dataclass(frozen=True)
class RankingChange:
    """From the Bradley-Terry ranking with every rater to that without some."""

    raters: list[str]
    spearman: float | None
    mean_shift: float
    """In places."""
    largest_shift: int


@dataclass
class Ratings:
    study: str
    scores: list[Score]
    """Highest first."""
    raters: list[Rater]
    agreement: list[Agreement]
    """For each two raters who share a pair."""
    judgments: int
    simulated: int
    """How many of the judgments simulated raters made."""
    reliability: float | None
    """Split-half, raised to full length."""
    without_flagged: RankingChange | None
    unlinked: list[list[str]]
    """The groups of images that were never compared with the scored ones."""
    settings: EloSettings
    imports: list[ImportReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    collection: Path | None = field(default=None, compare=False)
    """The folder, where `figures` finds the images. None for files alone."""

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "collection"}

    def to_dataframe(self, of: Literal["scores", "raters", "agreement"] = "scores") -> "DataFrame":
        """A row for each image, each rater or each two raters."""
        from ontolens.notebook.frames import of_field

        return of_field(self, of, {"scores": Score, "raters": Rater, "agreement": Agreement})

    def figures(self, width: float = PAGE_WIDTH, style: "Style | None" = None, *, by: str | None = None) -> "Figures":
        """The report's matplotlib figures by name, as for `Evaluation.figures`. `by` groups the box plot."""
        from ontolens.reports.complexity_study import rating_figures

        return rating_figures(self, self.collection, width, style, by)

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_ratings

        return of_ratings(self)

    def __repr__(self) -> str:
        return f"<Ratings of {len(self.scores):,} images from {self.judgments:,} judgments of {self.study}>"
