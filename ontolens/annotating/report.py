"""How an annotation file was read, and what it changed."""

from dataclasses import dataclass, field

from ontolens.errors import counted, listed
from ontolens.storage.reader import Reader
from ontolens.storage.statements import Outcome
from ontology.lexicon import Lexicon

MOST_SHOWN = 20


@dataclass(frozen=True)
class ColumnReading:
    header: str
    property: str | None
    holds: str


def column_lines(columns: list[ColumnReading]) -> list[str]:
    width = max((len(column.header) for column in columns), default=0)
    readings = (f"{each.property} ({each.holds})" if each.property else each.holds for each in columns)
    return [f"  {column.header:<{width}}  {reading}" for column, reading in zip(columns, readings, strict=True)]


@dataclass(frozen=True)
class NewTerm:
    label: str
    term: str
    count: int
    nearest: str | None
    under: list[str]


@dataclass
class AnnotateReport:
    source: str | None = None
    images: int = 0
    added: int = 0
    withdrawn: int = 0
    overruled: int = 0
    """Values from other sources that gave way."""
    outranked: int = 0
    """Values that wait behind those which ontolens computed."""
    judgments: int = 0
    """Those that an export added."""
    clashes: list[str] = field(default_factory=list)
    """Where the file differs from an edit, which stays."""
    columns: list[ColumnReading] = field(default_factory=list)
    new_terms: list[NewTerm] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def record(self, outcome: Outcome, reader: Reader, lexicon: Lexicon) -> None:
        self.added += outcome.added
        self.withdrawn += outcome.withdrawn
        self.overruled += outcome.overruled
        self.outranked += outcome.outranked
        text = reader.texts({each for clash in outcome.clashes for each in clash})
        for subject, prop in outcome.clashes:
            image = reader.image_of(text[subject])
            self.clashes.append(f"{lexicon.heading(text[prop])} of {image.name if image else text[subject]}")

    def __str__(self) -> str:
        lines = []
        if self.source:
            changes = f"{counted(self.added, 'value')} added and {self.withdrawn:,} withdrawn"
            about = f" for {counted(self.images, 'image')}" if self.images else ""
            lines.append(
                f"{self.source}: {changes if self.added or self.withdrawn or self.overruled else 'nothing new'}{about}."
            )
        if self.judgments:
            lines.append(f"Added {counted(self.judgments, 'judgment')}.")
        lines += column_lines(self.columns)
        if self.new_terms:
            lines.append(f"{counted(len(self.new_terms), 'new term')}:")
        for new in self.new_terms[:MOST_SHOWN]:
            near = f", near {new.nearest}; see --term" if new.nearest else ""
            place = f", under {listed(new.under)}" if new.under else near
            lines.append(f"  {new.term}  {new.label!r}, {counted(new.count, 'image')}{place}")
        if len(self.new_terms) > MOST_SHOWN:
            lines.append(f"  and {len(self.new_terms) - MOST_SHOWN:,} more")
        if self.overruled:
            lines.append(f"This replaces or clears {counted(self.overruled, 'value')} from other sources.")
        if self.outranked:
            lines.append(
                f"What ontolens computed stays, in place of {counted(self.outranked, 'value')}."
                " `remove --source` takes it back; `info` lists the sources."
            )
        if self.clashes:
            lines.append(f"The file differs from a later edit, which stays: {listed(self.clashes)}.")
        return "\n".join(lines + self.notes)

    __repr__ = __str__
