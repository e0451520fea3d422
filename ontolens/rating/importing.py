"""Bringing a judgments file into a collection, each judgment once, and taking it out again."""

import secrets
from contextlib import suppress

from ontolens.errors import OntolensError, counted, listed
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.rating.reading import ImportReport, JudgmentsFile
from ontolens.rating.versions import History, match
from ontolens.storage.judgments import Ballots, Import, State, Vote, studies
from ontolens.storage.writer import Writer


def new_token() -> str:
    return f"j{secrets.token_hex(8)}"  # The letter keeps spreadsheets from reading a number.


def import_judgments(writer: Writer, study: str, file: JudgmentsFile, overlap: str | None) -> ImportReport:
    ballots, path = Ballots(writer, study), Locator(writer.root).stored(file.path)
    counted_votes = ballots.votes(State.COUNTED)
    stored = dict(sorted((counted_votes | ballots.votes(State.CORRECTED)).items()))
    votes, report = file.votes(study, _Images(writer, file, stored).number_of)
    direct = Import(0, "", [number for number, vote in stored.items() if not vote.origin])
    imports = [*ballots.imports(), *[direct] * bool(direct.judgments)]
    found = match(votes, path, History(stored, counted_votes.keys(), imports), overlap)

    fresh = [row for row in range(len(votes)) if row not in found.known]
    ids = ballots.add([votes[row]._replace(token=votes[row].token or new_token()) for row in fresh])
    ballots.set_aside(found.corrected.values(), State.CORRECTED)
    by_row = found.known | dict(zip(fresh, ids, strict=True))
    ballots.replace_imports(found.replaced, path, [by_row[row] for row in range(len(votes))] + found.missing)

    report.known, report.corrected = len(found.known), len(found.corrected)
    report.added = len(fresh) - report.corrected
    if found.missing:
        report.notes.append(
            f"{counted(len(found.missing), 'judgment')} that the file once held still count:"
            f" {listed([stored[number].origin for number in found.missing], '; ', most=3)}."
            f" To drop them, run `ontolens remove --source {file.path}` and import the file again."
        )
    if redrawn := sum(votes[row].drawn != stored[number].drawn for row, number in found.known.items()):
        report.notes.append(
            f"{counted(redrawn, 'known judgment')} stay drawn as first imported."
            " To change that, `remove --source` the file that they came from, and import it again."
        )
    return report


class _Images:
    """A name that no longer finds its image, since that was removed or renamed, means what it meant before."""

    def __init__(self, writer: Writer, file: JudgmentsFile, stored: dict[int, Vote]) -> None:
        self._names = Names(writer, file.path.parent)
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
        if own := [each for each in imports if each.path in paths]:
            elsewhere = {number for each in imports if each not in own for number in each.judgments}
            from_files = {number for number, vote in ballots.votes(State.COUNTED).items() if vote.origin}
            only_here = {number for each in own for number in each.judgments} & from_files - elsewhere
            withdrawn[study] = ballots.set_aside(only_here, State.WITHDRAWN)
            ballots.replace_imports(own, own[0].path, [])
    return withdrawn
