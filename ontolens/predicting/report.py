"""What a `predict` did, and how far it can be trusted."""

import math
from dataclasses import dataclass, field

from ontolens.errors import counted, listed

_WEAK = 0.3
_WIDE = 2000  # Points from the least to the most.


@dataclass
class PredictReport:
    property: str
    learned_from: int
    """The number of images."""
    features: list[str]
    images: int = 0
    """How many got a value."""
    quartiles: list[float] = field(default_factory=list)
    """Of those values: the least, the three quartiles, and the most."""
    judgments: int | None = None
    groups: int = 0
    folds: int = 0
    spearman: float | None = None
    """Like the four below, on images that were held out."""
    r_squared: float | None = None
    rmse: float | None = None
    coverage: float | None = None
    """The share of true values within 1.96 errors of the prediction."""
    pairs_right: float | None = None
    """The share of judgments, ties aside, that the predictions foresaw."""
    unfamiliar: list[str] = field(default_factory=list)
    """The images that are unlike any it learned from."""
    simulated: bool = False
    failed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def shown_quartiles(self) -> list[str]:
        """With the decimals that tell them apart, and as a filter takes them."""
        span = self.quartiles[-1] - self.quartiles[0]
        decimals = max(0, 2 - math.floor(math.log10(span or 1)))
        return [f"{each:.{decimals}f}" for each in self.quartiles]

    def __str__(self) -> str:
        taught = counted(self.learned_from, "image")
        taught = f"{counted(self.judgments, 'judgment')} of {taught}" if self.judgments else taught
        least, _, median, upper, most = self.shown_quartiles()
        lines = [
            f"Wrote {self.property} and {self.property}Error for {counted(self.images, 'image')}.",
            f"They run from {least} to {most}. Half are above {median}, and a quarter above {upper}.",
            f"Learned from {taught}, by: {', '.join(self.features)}.",
        ]
        figures = {
            "Spearman {:.3f}" + " with the judged scores" * bool(self.judgments): self.spearman,
            "R² {:.3f}": self.r_squared,
            "RMSE {:.3g}": self.rmse,
            "{:.0%} within 1.96 errors": self.coverage,
            "{:.0%} of decided judgments foreseen": self.pairs_right,
        }
        if shown := [form.format(value) for form, value in figures.items() if value is not None]:
            whole = f" of {self.groups:,} whole groups" if self.groups < self.learned_from else ""
            lines.append(f"Cross-validated on held-out images, in {self.folds} folds{whole}: {', '.join(shown)}.")
        else:
            lines.append("There are too few judgments to cross-validate, so the accuracy is unknown.")
        if shown and (self.spearman or 0) < _WEAK:
            lines.append(
                "That is weak: the images' looks tell little, and the predictions are little more than the mean."
            )
        if self.judgments and self.quartiles[-1] - self.quartiles[0] > _WIDE:
            lines.append("Judgments with few upsets stretch the scale far beyond Elo's. Do not reuse an Elo threshold.")
        if self.unfamiliar:
            lines.append(
                f"Unlike any that it learned from, and marked {self.property}Unfamiliar:"
                f" {counted(len(self.unfamiliar), 'image')} ({listed(self.unfamiliar)})."
            )
        return "\n".join([*lines, *["The data is simulated, wholly or in part."] * self.simulated, *self.notes])

    __repr__ = __str__
