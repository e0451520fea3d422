"""What `check` returns, and how it says where a statement came from."""

from dataclasses import dataclass, field
from enum import StrEnum

from ontolens.cache.view import View
from ontolens.errors import listed
from ontolens.storage.reasons import because
from ontolens.storage.records import SourceKind
from ontolens.tables.reading import as_cell
from ontology.terms import Term


class Finding(StrEnum):
    CONTRADICTION = "contradiction"
    OUT_OF_RANGE = "out of range"
    UNKNOWN_TERM = "unknown term"
    NAMESAKE = "namesake"
    MISSING_FILE = "missing file"
    CHANGED_FILE = "changed file"
    EMPTY_CLASS = "empty class"


@dataclass(frozen=True)
class Problem:
    kind: Finding
    subject: str
    message: str
    sources: list[str]
    """The files, with the rows of tables."""
    is_error: bool = True
    """A warning may well be as the user meant it."""


@dataclass
class CheckReport:
    problems: list[Problem] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """For each construct that inference leaves out, the terms whose axioms use it."""
    notes: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[Problem]:
        return [each for each in self.problems if each.is_error]

    def _repr_html_(self) -> str:
        from ontolens.notebook.tables import of_check

        return of_check(self)


class Wording:
    def __init__(self, view: View) -> None:
        self._reader, self._lexicon = view.reader, view.lexicon

    def name(self, term: Term) -> str:
        if image := self._reader.image_of(term):
            return image.name
        return "an unnamed resource" if term[0] == "_" else as_cell(self._lexicon.plain(term))

    def names(self, terms: list[Term]) -> str:
        return listed(sorted(map(self.name, terms)), " and ")

    def sources(self, subject: Term, pairs: list[tuple[Term, Term]]) -> list[str]:
        """Of these statements, or for an inferred one, of those that it follows from."""
        number, found = self._reader.term_id(subject) or 0, []
        for pair in pairs:
            origins = self._reader.origins(number, *pair)
            if not origins and self._reader.image_of(subject):
                origins = [
                    each
                    for cause in because(self._reader, number, *pair)
                    for each in self._reader.origins(number, *cause)
                ]
            found += [
                source.shown + (f", row {line}" if line else "")
                for source, line in origins
                if source.kind not in (SourceKind.IMAGES, SourceKind.DEFINITIONS)
            ] or ["inference"] * (not origins)
        return list(dict.fromkeys(found))
