"""Bringing judgments files together, each judgment once, and taking a file out of a collection again."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from ontolens.errors import OntolensError, counted, listed
from ontolens.files import Locator, located
from ontolens.names import Names
from ontolens.rating.files.questions import checked_questions
from ontolens.rating.files.reading import ImportReport, Sheet
from ontolens.rating.files.versions import History, Match
from ontolens.storage.judgments import Ballot, Ballots, Import, Place, State, Vote, studies
from ontolens.storage.writer import Writer


def new_token() -> str:
    return f"j{secrets.token_hex(8)}"  # The letter keeps spreadsheets from reading a number.


def pool_sheets(sheets: Sequence[Sheet]) -> tuple[list[Ballot], list[str], list[ImportReport]]:
    """With no collection, each distinct name is an image. The names come second, in the order of their numbers."""
    numbers: dict[str, int] = {}
    stored: dict[int, Vote] = {}
    imports, reports, corrected = list[Import](), [], set[int]()
    for sheet in sheets:
        votes, report = sheet.votes(lambda name: numbers.setdefault(name, len(numbers)))
        reports.append(report)
        if votes:
            place, history = Place(str(sheet.path), sheet.suffix), History(stored, stored.keys() - corrected, imports)
            found = Match(votes, place, history, sheet.options.get("overlap"))
            report.count(len(votes), len(found.known), len(found.corrected))
            corrected.update(found.corrected.values())
            for row, vote in enumerate(votes):
                stored.setdefault(found.known.setdefault(row, len(stored) + 1), vote)
            imports.append(Import(0, place, [found.known[row] for row in range(len(votes))]))
    _refuse_empty(reports)
    return [vote.ballot for number, vote in stored.items() if number not in corrected], list(numbers), reports


def import_sheets(writer: Writer, study: str, sheets: Sequence[Sheet], *, is_named: bool) -> list[ImportReport]:
    """`is_named` is whether the user chose the study."""
    if sheets:
        asked = writer.setting(f"questions {study}", [""]) if Ballots(writer, study).count() else []
        writer.set_setting(f"questions {study}", checked_questions(sheets, study, asked, is_named))
    reports = [_import_sheet(writer, study, sheet) for sheet in sheets]
    _refuse_empty(reports)
    return reports


def _refuse_empty(reports: list[ImportReport]) -> None:
    if reports and not any(each.added or each.known or each.corrected for each in reports):
        raise OntolensError(f"{reports[0].source} holds no answered judgment of two different images.")


def _import_sheet(writer: Writer, study: str, sheet: Sheet) -> ImportReport:
    ballots, place = Ballots(writer, study), Place(Locator(writer.root).stored(sheet.path), sheet.suffix)
    counted_votes, imports = ballots.votes(State.COUNTED), ballots.imports()
    stored = dict(sorted((counted_votes | ballots.votes(State.CORRECTED)).items()))
    votes, report = sheet.votes(_Images(writer, sheet, stored).number_of)
    if not votes:
        return report
    direct = Import(0, Place("", ""), [number for number, vote in stored.items() if not vote.origin])
    history = History(stored, counted_votes.keys(), [*imports, *[direct] * bool(direct.judgments)])
    found = Match(votes, place, history, sheet.options.get("overlap"))

    fresh = [row for row in range(len(votes)) if row not in found.known]
    ids = ballots.add([votes[row]._replace(token=votes[row].token or new_token()) for row in fresh])
    by_row = found.known | dict(zip(fresh, ids, strict=True))
    ballots.correct((by_row[row], old) for row, old in found.corrected.items())
    held = [by_row[row] for row in range(len(votes))] + found.missing
    if [each.judgments for each in found.replaced] != [held]:
        gone = (each for each in imports if not located(writer.root, each.place.path).exists())
        ballots.drop_imports([*found.replaced, *(each for each in gone if set(each.judgments) <= set(held))])  # Moved.
        ballots.add_import(place, held)

    report.count(len(votes), len(found.known), len(found.corrected))
    if found.missing:
        report.notes.append(
            f"Still counted, though no longer in the file: {counted(len(found.missing), 'judgment')}"
            f" ({listed([stored[number].origin for number in found.missing], '; ', most=3)})."
            f" To drop them, run `ontolens remove --source {sheet.path}` and import the file again."
        )
    marks = ((votes[row], stored[number]) for row, number in found.known.items())
    if differing := sum((new.drawn, new.simulated) != (old.drawn, old.simulated) for new, old in marks):
        report.notes.append(
            f"Left as first imported, though this file differs on drawn or simulated: {counted(differing, 'judgment')}."
            " To change that, `remove --source` the file that they came from, and import it again."
        )
    return report


class _Images:
    """A name that no longer finds its image, since that was removed or renamed, means what it meant before."""

    def __init__(self, writer: Writer, sheet: Sheet, stored: dict[int, Vote]) -> None:
        self._names = Names(writer, sheet.path.parent)
        self._earlier = {name: image for image, name in writer.removed_names().items()}
        for vote in stored.values():
            self._earlier[vote.left_name], self._earlier[vote.right_name] = vote.left_image, vote.right_image

    def number_of(self, name: str) -> int:
        if name not in self._earlier:
            return self._names.image(name).id
        with suppress(OntolensError):
            return self._names.image(name).id
        return self._earlier[name]


def withdraw_file(writer: Writer, paths: tuple[str, str]) -> dict[str, int]:
    """Set aside the judgments that only this file gave, by either form of its path. Gives how many, by study."""
    withdrawn = {}
    for study in studies(writer):
        ballots = Ballots(writer, study)
        imports = ballots.imports()
        if own := [each for each in imports if each.place.path in paths]:
            elsewhere = {number for each in imports if each not in own for number in each.judgments}
            from_files = {number for number, vote in ballots.votes(State.COUNTED).items() if vote.origin}
            only_here = {number for each in own for number in each.judgments} & from_files - elsewhere
            withdrawn[study] = ballots.set_aside(only_here, State.WITHDRAWN)
            ballots.restore(elsewhere)
            ballots.drop_imports(own)
    return withdrawn
