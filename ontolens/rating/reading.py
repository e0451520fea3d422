"""Reading a judgments file as votes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ontolens.annotating.report import ColumnReading, column_lines
from ontolens.errors import OntolensError, counted, listed
from ontolens.rating.layout import ROLES, VERDICT_ROLES, Layout, find_layout, is_complete, no_layout
from ontolens.rating.options import JudgmentOptions, study_name
from ontolens.rating.verdicts import read_verdicts, truths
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

    def __str__(self) -> str:
        others = {
            "already known": self.known,
            "corrected": self.corrected,
            "skipped for pairing an image with itself": self.self_pairs,
            "skipped for having no answer": self.unanswered,
        }
        counts = [counted(self.added, "new judgment"), *(f"{n:,} {what}" for what, n in others.items() if n)]
        return "\n".join([f"{self.source}: {', '.join(counts)}.", *column_lines(self.columns), *self.notes])


class JudgmentsFile:
    """A file's sheets of judgments. Opening it checks all that needs no collection."""

    def __init__(self, path: Path, options: JudgmentOptions) -> None:
        self.path = path
        self._options = options
        self._sheets: list[tuple[Table, Layout]] = []
        self._notes: list[str] = []
        faults = []
        for table in read_tables(path, options.get("encoding")):
            try:
                if not is_complete(layout := find_layout(table, options.get("map", {}))):
                    raise no_layout(table, layout)
                self._sheets.append((table, layout))
            except OntolensError as error:
                faults.append(error)
                self._notes.append(f"Not read, since its headers tell of no judgments: {table.name}.")
        if not self._sheets:
            raise faults[0]

    def exported_study(self) -> str | None:
        """The study that an export names."""
        table, layout = self._sheets[0]
        return study_name(table.rows[0][layout["study"]]) if {"id", "study"} <= layout.keys() else None

    def votes(self, study: str, number_of: Callable[[str], int]) -> tuple[list[Vote], ImportReport]:
        """`number_of` gives the image that a cell names."""
        votes, report = [], ImportReport(str(self.path), notes=list(self._notes))
        for table, layout in self._sheets:
            votes += self._sheet_votes(_of_study(table, layout, study, report), layout, number_of, report)
        if not votes:
            raise OntolensError(f"{self.path} holds no answered judgment of two different images.")
        if not any(vote.rater for vote in votes):
            report.notes.append(
                "No rater is named, so there are no figures on raters. See --map COL=rater and --rater."
            )
        return votes, report

    def _sheet_votes(
        self, table: Table, layout: Layout, number_of: Callable[[str], int], report: ImportReport
    ) -> list[Vote]:
        def cells(role: str, default: str = "") -> list[str]:
            return [cell or default for cell in table.cells(layout[role])] if role in layout else [default] * count

        count = len(table.rows)
        verdicts, reading = read_verdicts(table, layout, self._options.get("outcomes", {}))
        for role, column in sorted(layout.items(), key=lambda each: each[1]):
            holds = reading if role in VERDICT_ROLES and reading else ROLES[role]
            if (each := ColumnReading(table.header[column], role, holds)) not in report.columns:
                report.columns.append(each)
        drawn = [cell.lower() for cell in cells("drawn", self._options.get("drawn") or "random")]
        if odd := [cell for cell in cells("drawn") if cell.lower() not in ("random", "chosen", "")]:
            raise table.fault(layout["drawn"], odd[0], f"a pair is drawn random or chosen, not {odd[0]!r}.")
        simulated = truths(table, layout["simulated"]) if "simulated" in layout else [False] * count
        lefts, rights = map(cells, ("left", "right") if "left" in layout else ("chosen", "not_chosen"))
        raters, times, tokens = cells("rater", self._options.get("rater") or ""), cells("time"), cells("id")
        answered = [row for row, verdict in enumerate(verdicts) if verdict is not None]
        numbers = _numbers(
            table, {name: row for row in reversed(answered) for name in (rights[row], lefts[row])}, number_of
        )
        place = table.name.replace(str(self.path), self.path.name, 1)
        columns: list[Iterable[object]] = [map(numbers.get, lefts), map(numbers.get, rights), raters, lefts, rights]
        columns += [verdicts, drawn, simulated, times, tokens, (f"{place}, row {n}" for n in table.row_numbers)]
        every = map(Vote._make, zip(*columns, strict=True))
        votes = [vote for vote in every if vote.outcome is not None and vote.left_image != vote.right_image]
        report.unanswered += count - len(answered)
        report.self_pairs += len(answered) - len(votes)
        return votes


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


def _of_study(table: Table, layout: Layout, study: str, report: ImportReport) -> Table:
    """Answers to different questions are never pooled unasked."""
    cells = table.cells(layout["study"]) if "study" in layout else []
    folded = {cell: fold(cell) for cell in set(cells)}
    if len(set(folded.values()) - {""}) < 2:
        return table
    header, kept = table.header[layout["study"]], [row for row, cell in enumerate(cells) if folded[cell] == fold(study)]
    if not kept:
        raise OntolensError(
            f"{table.name}: the column {header!r} holds several questions: {listed(sorted(folded))}."
            f" Take one with --study, or pool them with --map {header!r}=ignore."
        )
    report.notes.append(f"Left {counted(len(cells) - len(kept), 'row')} whose {header!r} is not {study}. See --study.")
    return replace(table, rows=[table.rows[row] for row in kept], row_numbers=[table.row_numbers[row] for row in kept])
