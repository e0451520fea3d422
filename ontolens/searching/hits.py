"""What a search returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from ontolens.errors import counted
from ontolens.searching.explanation import ConditionCount, Fact, Reason
from ontolens.storage.records import ImageRecord
from ontolens.tables.reading import as_cell
from ontology.lexicon import Lexicon
from ontology.terms import Term, Value

if TYPE_CHECKING:
    from ontolens.notebook.frames import DataFrame
    from retrieval.picture import Picture

Annotations = dict[str, Value | list[Value]]

_MOST_LINES = 20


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


def told(fact: Fact) -> str:
    """A value, and where it comes from."""
    said = f"{fact.property}{f' of {fact.subject}' if fact.subject else ''} = {as_text(fact.value)}"
    if fact.inferred:
        causes = " and ".join(map(told, fact.because))
        return f"{said}, inferred from {causes or 'statements about other resources'}"
    places = [each.source + ("" if each.row is None else f", row {each.row}") for each in fact.sources]
    return f"{said} ({'; '.join(places)})" if places else said


@dataclass(frozen=True)
class Hit:
    """An image that a search found: its `rank`, `name`, `distance`, `annotations` and `path`."""

    rank: int
    name: str
    distance: float
    annotations: Annotations = field(repr=False)
    """What is asserted of the image; inferred values are left out."""
    path: Path | None = field(repr=False)
    collection: Path = field(repr=False, compare=False)
    """The folder, where a notebook finds the picture."""
    why: list[Reason] | None = field(default=None, repr=False)
    """With `explain`, how it passes each condition."""

    def to_dict(self) -> dict[str, Any]:
        found = {"rank": self.rank, "name": self.name, "distance": self.distance, "annotations": self.annotations}
        why = {} if self.why is None else {"why": list(map(asdict, self.why))}
        return found | {"path": self.path and str(self.path)} | why

    def _repr_html_(self) -> str:
        from ontolens.notebook.searches import of_hit

        return of_hit(self)


@dataclass(frozen=True)
class QueryImage:
    """An image from the collection (`record`), one from outside (`picture`), or neither for a vector."""

    name: str
    record: ImageRecord | None = None
    picture: "Picture | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Hits(Sequence[Hit]):
    """The nearest images, nearest first. A notebook shows them as pictures, even once the collection is closed."""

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

    @property
    def among(self) -> str:
        """What was ranked, and how."""
        passing = f" pass {self.filter}" if self.filter else ", no filter"
        return counted(self.candidates, "candidate") + passing + self.distance_note

    @overload
    def __getitem__(self, index: int) -> Hit: ...

    @overload
    def __getitem__(self, index: slice) -> "Hits": ...

    def __getitem__(self, index: int | slice) -> "Hit | Hits":
        return replace(self, hits=self.hits[index]) if isinstance(index, slice) else self.hits[index]

    def __len__(self) -> int:
        return len(self.hits)

    def to_dict(self) -> dict[str, Any]:
        explained = {} if self.conditions is None else {"conditions": list(map(asdict, self.conditions))}
        return {
            "query": self.query,
            "candidates": self.candidates,
            **explained,
            "hits": [hit.to_dict() for hit in self.hits],
            "learned_by": self.learned_by,
            "approximate": self.approximate,
            "lacking": self.lacking,
            "notes": self.notes,
        }

    def to_dataframe(self) -> "DataFrame":
        """A row for each hit: rank, name, distance, query, and then its annotations."""
        return Searches([self]).to_dataframe()

    def __repr__(self) -> str:
        lines = [f"{hit.rank:>4}  {hit.distance:<#9.4g}  {hit.name}" for hit in self.hits[:_MOST_LINES]]
        lines += [f"and {len(self) - _MOST_LINES:,} more"] * (len(self) > _MOST_LINES)
        lines += ["Simulated data."] * any(hit.annotations.get("simulated") is True for hit in self.hits)
        return "\n".join([f"Nearest to {self.query} ({self.among})", *lines, *self.notes])

    def _repr_html_(self) -> str:
        from ontolens.notebook.searches import of_hits

        return of_hits(self)


class Searches(list[Hits]):
    """The results of several queries."""

    def to_dataframe(self) -> "DataFrame":
        """The hits of all in one table. The column `query` tells them apart."""
        from ontolens.notebook.frames import of_hits

        return of_hits(self)

    def _repr_html_(self) -> str:
        from ontolens.notebook.searches import of_several

        return of_several(self)
