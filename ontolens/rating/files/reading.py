"""Reading a judgments file as votes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ontolens.annotating.report import ColumnReading, column_lines
from ontolens.errors import OntolensError, counted, listed
from ontolens.rating.files.layout import (
    EXPORTED_ROLES,
    ROLES,
    VERDICT_ROLES,
    Layout,
    find_layout,
    is_complete,
    no_layout,
)
from ontolens.rating.files.verdicts import read_verdicts, truths
from ontolens.rating.options import JudgmentOptions
from ontolens.storage.judgments import Vote
from ontolens.tables.reading import Table, read_tables
from ontology.lexicon import fold

_MOST_FAULTS = 5


@dataclass
class ImportReport:
    source: str
    added: int = 0
    known: int = 0
    corrected: int = 0
    """Rows that changed since the file was last read. The old ones are kept, and count no more."""
    self_pairs: int = 0
    unanswered: int = 0
    columns: list[ColumnReading] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count(self, judgments: int, known: int, corrected: int) -> None:
        self.added, self.known, self.corrected = judgments - known - corrected, known, corrected

    def __str__(self) -> str:
        others = {
            "already known": self.known,
            "corrected": self.corrected,
            "skipped for pairing an image with itself": self.self_pairs,
            "skipped for having no answer": self.unanswered,
        }
        counts = [counted(self.added, "new judgment"), *(f"{n:,} {what}" for what, n in others.items() if n)]
        return "\n".join([f"{self.source}: {', '.join(counts)}.", *column_lines(self.columns), *self.notes])

    __repr__ = __str__


@dataclass
class Sheet:
    """One table of judgments, all on one question."""

    path: Path
    table: Table
    layout: Layout
    options: JudgmentOptions
    notes: list[str] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        """What follows the file's path in the table's name: nothing for CSV."""
        return self.table.name.removeprefix(str(self.path))

    @property
    def question(self) -> str:
        """Empty if the sheet does not say."""
        return next(filter(None, self._cells("study")), "")

    def _cells(self, role: str, default: str = "") -> list[str]:
        if role not in self.layout:
            return [default] * len(self.table.rows)
        return [cell or default for cell in self.table.cells(self.layout[role])]

    def votes(self, number_of: Callable[[str], int]) -> tuple[list[Vote], ImportReport]:
        """`number_of` gives the image that a cell names."""
        table, layout, cells = self.table, self.layout, self._cells
        verdicts, reading = read_verdicts(table, layout, self.options.get("outcomes", {}))
        drawn = [cell.lower() for cell in cells("drawn", self.options.get("drawn") or "random")]
        if odd := [cell for cell in cells("drawn") if cell.lower() not in ("random", "chosen", "")]:
            raise table.fault(layout["drawn"], odd[0], f"a pair is drawn random or chosen, not {odd[0]!r}.")
        simulated = truths(table, layout["simulated"]) if "simulated" in layout else [False] * len(table.rows)
        lefts, rights = map(cells, ("left", "right") if "left" in layout else ("chosen", "not_chosen"))
        answered = [row for row, verdict in enumerate(verdicts) if verdict is not None]
        first_rows = {name: row for row in reversed(answered) for name in (rights[row], lefts[row])}
        numbers, raters = _numbers(table, first_rows, number_of), cells("rater", self.options.get("rater") or "")
        origins = (f"{self.path.name}{self.suffix}, row {number}" for number in table.row_numbers)
        columns: list[Iterable[object]] = [map(numbers.get, lefts), map(numbers.get, rights), raters, lefts, rights]
        columns += [verdicts, drawn, simulated, cells("time"), cells("id"), origins]
        every = map(Vote._make, zip(*columns, strict=True))
        votes = [vote for vote in every if vote.outcome is not None and vote.left_image != vote.right_image]

        report = ImportReport(table.name, columns=self._readings(reading), notes=list(self.notes))
        report.unanswered, report.self_pairs = len(verdicts) - len(answered), len(answered) - len(votes)
        if not any(raters):
            report.notes.append(
                "No rater is named, so there are no figures on raters. See --map COL=rater and --rater."
            )
        return votes, report

    def _readings(self, verdicts: str) -> list[ColumnReading]:
        roles = {column: role for role, column in self.layout.items()}
        holds = {
            role: verdicts if role in VERDICT_ROLES and verdicts else text
            for role, text in (ROLES | EXPORTED_ROLES).items()
        }
        return [
            ColumnReading(header, roles.get(column), holds[roles.get(column, "ignore")])
            for column, header in enumerate(self.table.header)
            if header
        ]


def read_sheets(path: Path, options: JudgmentOptions, study: str) -> list[Sheet]:
    """Checks all that needs no collection."""
    tables, sheets, faults = read_tables(path, options.get("encoding")), [], []
    for table in tables:
        mapped = options.get("map", {})
        is_other = len(tables) > 1 and not all(map(table.columns_headed, mapped))
        layout = find_layout(table, {} if is_other else mapped)
        if is_complete(layout):
            sheets.append(Sheet(path, table, layout, options))
        elif {"left", "right"} <= layout.keys():  # Pairs with no verdict that we understand are never passed over.
            raise no_layout(table, layout)
        else:
            faults.append((table, layout))
    if not sheets:
        raise no_layout(*faults[0])
    sheets = _of_question(sheets, options.get("question") or study, is_asked=bool(options.get("question")))
    sheets[-1].notes += [f"Not read, since its headers tell of no judgments: {table.name}." for table, _ in faults]
    return sheets


def _of_question(sheets: list[Sheet], question: str, *, is_asked: bool) -> list[Sheet]:
    """Answers to different questions are never pooled unasked."""
    asking = [sheet for sheet in sheets if "study" in sheet.layout]
    folded = {cell: fold(cell) for sheet in asking for cell in set(sheet.table.cells(sheet.layout["study"]))}
    if len(set(folded.values()) - {""}) < 2 and not is_asked:
        return sheets
    if fold(question) not in folded.values():
        raise OntolensError(
            f"{sheets[0].path} holds {'no such question, but' if is_asked else 'several questions'}:"
            f" {listed(sorted(filter(None, folded))) or 'none'}. Take one with --question, and give it a --study of its"
            " own unless it is complexity. To pool them, give --map COL=ignore."
        )
    kept_sheets = []
    for sheet in asking:
        table, column = sheet.table, sheet.layout["study"]
        is_kept = [folded[cell] == fold(question) for cell in table.cells(column)]
        kept_sheets += [replace(sheet, table=table.where(is_kept))] * any(is_kept)
    if left := sum(len(each.table.rows) for each in sheets) - sum(len(each.table.rows) for each in kept_sheets):
        kept_sheets[-1].notes.append(f"Left {counted(left, 'row')} on other questions than {question!r}.")
    return kept_sheets


def _numbers(table: Table, first_rows: dict[str, int], number_of: Callable[[str], int]) -> dict[str, int]:
    numbers, faults = {}, []
    for name in sorted(first_rows, key=lambda each: first_rows[each]):
        try:
            if not name:
                raise OntolensError("one of its two images is not named.")
            numbers[name] = number_of(name)
        except OntolensError as error:
            faults.append(f"row {table.row_numbers[first_rows[name]]}: {error}")
            if len(faults) == _MOST_FAULTS:
                break
    if faults:
        raise OntolensError(f"{table.name}, " + "\n  ".join(faults))
    return numbers
