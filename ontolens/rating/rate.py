"""The `rate` operation, on a collection or on files alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from complexity.elo import EloSettings
from ontolens.computed import DEFAULT_STUDY, command, scores_source
from ontolens.errors import OntolensError, counted, listed
from ontolens.rating.importing import import_judgments
from ontolens.rating.options import RateOptions, study_name
from ontolens.rating.ratings import Ratings, Score
from ontolens.rating.reading import ImportReport, Sheet
from ontolens.rating.scoring import rate_tally, score
from ontolens.rating.storing import Basis, store_scores
from ontolens.rating.tally import Tally
from ontolens.rating.versions import History, Match
from ontolens.storage.judgments import Ballots, Import, Place, Vote, studies
from ontolens.storage.reader import Reader
from ontolens.storage.writer import Writer
from ontology.lexicon import did_you_mean, fold


def chosen_study(sheets: Sequence[Sheet], study: str | None) -> str:
    """An export goes back to the study that it came from, unless the user names another."""
    if study is not None:
        return study_name(study)
    named = {study_name(each.question) if "id" in each.layout and each.question else DEFAULT_STUDY for each in sheets}
    if len(named) > 1:
        raise OntolensError(f"The files are of several studies: {listed(sorted(named))}. Import them one at a time.")
    return named.pop() if named else DEFAULT_STUDY


def checked_questions(sheets: Sequence[Sheet], study: str, asked: list[str], is_named: bool) -> list[str]:
    """A study has one question, so another joins it only if the user names the study.

    `asked` are the wordings that it has so far, with "" for judgments that gave none. Gives those that it has now.
    """
    asked = list(asked)
    for sheet in sheets:
        question = fold(sheet.question)
        if question and question not in (*asked, fold(study)):
            if asked and not is_named:
                raise OntolensError(
                    f"{sheet.table.name} asks {sheet.question!r}, and the study {study} already has other judgments."
                    f" Give --study {study} to pool them, or another name to keep them apart."
                )
            sheet.notes.append(f"The question {sheet.question!r} goes into the study {study}. See --study.")
        asked += [question] * (question not in asked)
    return asked


def _refuse_empty(reports: list[ImportReport]) -> None:
    if reports and not any(each.added or each.known or each.corrected for each in reports):
        raise OntolensError(f"{reports[0].source} holds no answered judgment of two different images.")


def rate_files(sheets: Sequence[Sheet], study: str, options: RateOptions) -> Ratings:
    """With no collection, each distinct name is an image."""
    numbers: dict[str, int] = {}
    stored: dict[int, Vote] = {}
    imports, reports, corrected = list[Import](), [], set[int]()
    for sheet in sheets:
        votes, report = sheet.votes(lambda name: numbers.setdefault(name, len(numbers)))
        reports.append(report)
        if votes:
            place, history = Place(str(sheet.path), sheet.suffix), History(stored, stored.keys() - corrected, imports)
            found = Match(votes, place, history, options.get("overlap"))
            report.known, report.corrected = len(found.known), len(found.corrected)
            report.added = len(votes) - report.known - report.corrected
            corrected.update(found.corrected.values())
            for row, vote in enumerate(votes):
                stored.setdefault(found.known.setdefault(row, len(stored) + 1), vote)
            imports.append(Import(0, place, [found.known[row] for row in range(len(votes))]))
    _refuse_empty(reports)
    tally = Tally.of([vote.ballot for number, vote in stored.items() if number not in corrected])
    ratings = rate_tally(
        study, tally, dict(enumerate(numbers)), _settings(EloSettings(), options), options.get("min_consistency")
    )
    ratings.imports = reports
    spellings = {name.casefold(): name for name in numbers}
    if twins := [f"{name} and {spellings[name.casefold()]}" for name in numbers if spellings[name.casefold()] != name]:
        ratings.notes.append(f"Taken to be different images, though only letter case differs: {listed(twins, '; ')}.")
    return ratings


def rate_study(reader: Reader, study: str, options: RateOptions) -> Ratings:
    """Stores nothing."""
    tally = tally_of(reader, study)
    settings = _settings(stored_settings(reader, study), options)
    ratings = rate_tally(study, tally, _names(reader, tally), settings, options.get("min_consistency"))
    if aside := Ballots(reader, study).count() - len(tally.judgments):
        ratings.notes.append(f"Kept, but not counted: {counted(aside, 'judgment')} of removed images.")
    return ratings


def rate_collection(writer: Writer, sheets: Sequence[Sheet], study: str, options: RateOptions) -> Ratings:
    imports = [import_judgments(writer, study, sheet) for sheet in sheets]
    _refuse_empty(imports)
    ratings = rate_study(writer, study, options)
    ratings.imports = imports
    basis = Basis.of(writer, study)
    ratings.notes += store_scores(writer, basis, ratings.scores, ratings.settings, options.get("min_consistency"))
    return ratings


def rate_again(writer: Writer, changed: Sequence[str] = ()) -> None:
    """Make anew, with their own settings, the scores of these studies and those that this write has made stale."""
    gone = writer.withdraw_stale()
    for study, made in writer.setting("scored", {}).items():
        if study in changed or scores_source(study) in gone:
            settings, scores = stored_settings(writer, study), scores_as_before(writer, study)
            store_scores(writer, Basis.of(writer, study), scores, settings, made["min_consistency"])


def scores_as_before(reader: Reader, study: str) -> list[Score]:
    """Of the present judgments, with the settings of the last `rate`."""
    settings, tally = stored_settings(reader, study), counted_tally(reader, study)
    return score(tally, list(_names(reader, tally).values()), settings) if len(tally.judgments) else []


def tally_of(reader: Reader, study: str) -> Tally:
    """Refuses a study that has no judgments."""
    if ballots := Ballots(reader, study).ballots():
        return Tally.of(ballots)
    if kept := Ballots(reader, study).count():
        raise OntolensError(
            f"The study {study!r} has {counted(kept, 'judgment')}, all of removed images. Add those again."
        )
    others = [each for each in studies(reader) if each != study]
    hint = f" The studies are: {listed(others)}.{did_you_mean(study, others)}" if others else ""
    fix = f"Import some with `{command('rate', study=study)} --judgments FILE`."
    raise OntolensError(f"The study {study!r} has no judgments. {fix}{hint}")


def counted_tally(reader: Reader, study: str) -> Tally:
    """Without the raters whom the last `rate` left out."""
    tally = Tally.of(Ballots(reader, study).ballots())
    return tally.without(tally.inconsistent(reader.setting("scored", {}).get(study, {}).get("min_consistency")))


def stored_settings(reader: Reader, study: str) -> EloSettings:
    """Those that the study was last scored with."""
    return EloSettings(**reader.setting("scored", {}).get(study, {}).get("elo", {}))


def _names(reader: Reader, tally: Tally) -> dict[int, str]:
    return {image.id: image.name for image in reader.images_by_id(tally.images.tolist())}


def _settings(base: EloSettings, options: RateOptions) -> EloSettings:
    given, kinds = cast(dict[str, Any], options), {"k": float, "start": float, "shuffles": int, "seed": int}
    return replace(base, **{name: kind(given[name]) for name, kind in kinds.items() if given.get(name) is not None})
