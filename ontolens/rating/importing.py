"""Bringing a judgments file into a collection, each judgment once, and taking it out again."""

import secrets
from contextlib import suppress

from ontolens.errors import OntolensError, counted, listed
from ontolens.files import Locator, located
from ontolens.names import Names
from ontolens.rating.reading import ImportReport, Sheet
from ontolens.rating.versions import History, Match
from ontolens.storage.judgments import Ballots, Import, Place, State, Vote, studies
from ontolens.storage.writer import Writer


def new_token() -> str:
    return f"j{secrets.token_hex(8)}"  # The letter keeps spreadsheets from reading a number.


def import_judgments(writer: Writer, study: str, sheet: Sheet) -> ImportReport:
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

    report.known, report.corrected = len(found.known), len(found.corrected)
    report.added = len(fresh) - report.corrected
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
