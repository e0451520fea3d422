"""What `suggest` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame

UNLIKE = "unlike anything here"


@dataclass(frozen=True)
class Suggestion:
    name: str
    value: str | None
    """None if the image is unlike anything here. Several values are joined by semicolons."""
    confidence: float | None
    """The chance that the value is right, if the image's true value is among those annotated."""
    nearest: str
    """The nearest value, even for an image that is unlike anything here."""
    neighbours: list[str]
    """The nearest images that have it."""
    annotated: str | None = None
    is_accepted: bool = False
    doubt: float | None = None
    """For an annotation that looks wrong: the confidence that the nearest value is better than it."""
    is_outside: bool = False
    """The image is not in the collection, so nothing can be stored for it."""

    @property
    def is_unlike(self) -> bool:
        return self.value is None


@dataclass(frozen=True)
class Suggestions:
    property: str
    suggestions: Sequence[Suggestion]
    doubtful: Sequence[Suggestion]
    """Annotations that look wrong, the most doubtful first."""
    examples: int
    accuracy: float
    """The share of the examples that get their own value when they are held out."""
    is_simulated: bool
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        def rows(found: Sequence[Suggestion]) -> list[dict[str, Any]]:
            return [vars(each) | {"is_unlike": each.is_unlike} for each in found]

        return vars(self) | {"suggestions": rows(self.suggestions), "doubtful": rows(self.doubtful)}

    def to_dataframe(self, of: Literal["suggestions", "doubtful"] = "suggestions") -> "DataFrame":
        """A row for each suggestion, or for each annotation that looks wrong."""
        from ontolens.notebook.frames import of_field

        return of_field(self, of, {"suggestions": Suggestion, "doubtful": Suggestion})

    def __repr__(self) -> str:
        return f"<Suggestions of {self.property}: {len(self.suggestions):,}, and {len(self.doubtful):,} doubtful>"

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_suggestions

        return of_suggestions(self)
