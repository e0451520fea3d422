"""What a search returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from ontolens.searching.explanation import ConditionCount, Reason
from ontolens.storage.records import ImageRecord
from ontolens.tables.reading import as_cell
from ontology.lexicon import Lexicon
from ontology.terms import Term, Value

if TYPE_CHECKING:
    from retrieval.picture import Picture

Annotations = dict[str, Value | list[Value]]


def shown_annotations(values: dict[Term, list[Term]], lexicon: Lexicon) -> Annotations:
    """Terms by their labels, and a list where a property has several values."""
    plain = lexicon.plain
    return {
        lexicon.heading(prop): plain(found[0]) if len(found) == 1 else sorted(map(plain, found), key=str)
        for prop, found in values.items()
    }


def as_text(value: Value | list[Value]) -> str:
    """An annotation for reading, with numbers rounded."""
    if isinstance(value, list):
        return "; ".join(map(as_text, value))
    return f"{value:.6g}" if isinstance(value, float) else as_cell(value)


@dataclass(frozen=True)
class Hit:
    rank: int
    name: str
    distance: float
    annotations: Annotations
    """What is asserted of the image; inferred values are left out."""
    path: Path | None
    why: list[Reason] | None = None
    """With `explain`, how it passes each condition."""


@dataclass(frozen=True)
class QueryImage:
    """An image from the collection (`record`), one from outside (`picture`), or neither for a vector."""

    name: str
    record: ImageRecord | None = None
    picture: "Picture | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Hits(Sequence[Hit]):
    """The nearest images, nearest first."""

    hits: list[Hit]
    queries: list[QueryImage]
    filter: str
    candidates: int
    """How many images passed the filter, not counting the query."""
    lacking: dict[str, int]
    """For each property in the filter that some images lack, how many."""
    notes: list[str]
    details: set[str] = field(repr=False)
    """Computed properties that the filter does not name. Tables and sheets leave them out."""
    learned_by: list[str]
    """The properties that the distance was learned from. Empty for the plain distance."""
    conditions: list[ConditionCount] | None = None
    """With `explain`, how many images pass each condition."""
    approximate: bool = False
    """Whether that was asked for."""

    @property
    def query(self) -> str:
        return ", ".join(each.name for each in self.queries)

    @property
    def distance_note(self) -> str:
        learned = f", by the distance learned from {', '.join(self.learned_by)}" if self.learned_by else ""
        return learned + ", approximately" * self.approximate

    @overload
    def __getitem__(self, index: int) -> Hit: ...

    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...

    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self.hits[index]

    def __len__(self) -> int:
        return len(self.hits)

    def to_dict(self) -> dict[str, Any]:
        hits = [
            vars(hit) | {"path": hit.path and str(hit.path), "why": list(map(asdict, hit.why or ()))}
            for hit in self.hits
        ]
        explained = {} if self.conditions is None else {"conditions": list(map(asdict, self.conditions))}
        return {
            "query": self.query,
            "candidates": self.candidates,
            **explained,
            "hits": [{key: value for key, value in hit.items() if explained or key != "why"} for hit in hits],
            "learned_by": self.learned_by,
            "approximate": self.approximate,
            "lacking": self.lacking,
            "notes": self.notes,
        }
