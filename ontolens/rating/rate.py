"""The `rate` operation, on a collection or on files alone."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import Any, cast

from complexity.elo import EloSettings
from ontolens.computed import DEFAULT_STUDY, command, scores_source, source_of, store, study_property
from ontolens.errors import OntolensError, counted, listed
from ontolens.rating.importing import import_judgments
from ontolens.rating.options import RateOptions, study_name
from ontolens.rating.ratings import Ratings, Score
from ontolens.rating.reading import JudgmentsFile
from ontolens.rating.scoring import rate_tally, score
from ontolens.rating.tally import Tally
from ontolens.rating.versions import History, match
from ontolens.storage.judgments import Ballots, Import, Vote, studies
from ontolens.storage.reader import Reader
from ontolens.storage.records import SourceKind
from ontolens.storage.writer import Writer
from ontology.lexicon import did_you_mean


def chosen_study(files: Sequence[JudgmentsFile], study: str | None) -> str:
    """An export goes back to the study that it came from, unless the user names another."""
    if study is not None:
        return study_name(study)
    named = {file.exported_study() or DEFAULT_STUDY for file in files}
    if len(named) > 1:
        raise OntolensError(f"The files are of several studies: {listed(sorted(named))}. Import them one at a time.")
    return named.pop() if named else DEFAULT_STUDY


def rate_files(files: Sequence[JudgmentsFile], study: str, options: RateOptions) -> Ratings:
    """With no collection, each distinct name is an image."""
    numbers: dict[str, int] = {}
    stored: dict[int, Vote] = {}
    imports, reports = list[Import](), []
    for file in files:
        votes, report = file.votes(study, lambda name: numbers.setdefault(name, len(numbers)))
        ids = match(votes, str(file.path), History(stored, stored.keys(), imports), options.get("overlap")).known
        report.known, report.added = len(ids), len(votes) - len(ids)
        for row, vote in enumerate(votes):
            stored.setdefault(ids.setdefault(row, len(stored) + 1), vote)
        imports.append(Import(0, str(file.path), [ids[row] for row in range(len(votes))]))
        reports.append(report)
    tally = Tally.of([vote.ballot for vote in stored.values()])
    ratings = rate_tally(study, tally, dict(enumerate(numbers)), _settings({}, options), options.get("min_consistency"))
    ratings.imports = reports
    spellings = {name.casefold(): name for name in numbers}
    if twins := [f"{name} and {spellings[name.casefold()]}" for name in numbers if spellings[name.casefold()] != name]:
        ratings.notes.append(f"Taken to be different images, though only letter case differs: {listed(twins, '; ')}.")
    return ratings


def rate_study(reader: Reader, study: str, options: RateOptions) -> Ratings:
    """Stores nothing."""
    tally = tally_of(reader, study)
    settings = _settings(reader.setting("scored", {}).get(study, {}).get("elo", {}), options)
    ratings = rate_tally(study, tally, _names(reader, tally), settings, options.get("min_consistency"))
    if aside := Ballots(reader, study).count() - len(tally.judgments):
        ratings.notes.append(f"{counted(aside, 'judgment')} of removed images are kept, and do not count.")
    return ratings


def rate_collection(writer: Writer, files: Sequence[JudgmentsFile], study: str, options: RateOptions) -> Ratings:
    imports = [import_judgments(writer, study, file, options.get("overlap")) for file in files]
    ratings = rate_study(writer, study, options)
    ratings.imports = imports
    ratings.notes += _store(writer, study, ratings.scores, ratings.settings, options.get("min_consistency"))
    return ratings


def rate_again(writer: Writer, changed: Sequence[str] = ()) -> None:
    """Make anew, with their own settings, the scores of these studies and those that this write has made stale."""
    gone = writer.withdraw_stale()
    for study, made in writer.setting("scored", {}).items():
        if study in changed or scores_source(study) in gone:
            settings, tally = EloSettings(**made["elo"]), counted_tally(writer, study)
            scores = score(tally, list(_names(writer, tally).values()), settings) if len(tally.judgments) else []
            _store(writer, study, scores, settings, made["min_consistency"])


def tally_of(reader: Reader, study: str) -> Tally:
    """Refuses a study that has no judgments."""
    if ballots := Ballots(reader, study).ballots():
        return Tally.of(ballots)
    others = [each for each in studies(reader) if each != study]
    hint = f" The studies are: {listed(others)}.{did_you_mean(study, others)}" if others else ""
    fix = f"Import some with `{command('rate', study=study)} --judgments FILE`."
    raise OntolensError(f"The study {study!r} has no judgments of the collection's images. {fix}{hint}")


def counted_tally(reader: Reader, study: str) -> Tally:
    """Without the raters whom the last `rate` left out."""
    tally = Tally.of(Ballots(reader, study).ballots())
    return tally.without(tally.inconsistent(reader.setting("scored", {}).get(study, {}).get("min_consistency")))


def _names(reader: Reader, tally: Tally) -> dict[int, str]:
    return {image.id: image.name for image in reader.images_by_id(tally.images.tolist())}


def _settings(stored: dict[str, Any], options: RateOptions) -> EloSettings:
    given, kinds = cast(dict[str, Any], options), {"k": float, "start": float, "shuffles": int, "seed": int}
    return EloSettings(
        **stored | {name: kind(given[name]) for name, kind in kinds.items() if given.get(name) is not None}
    )


def _store(
    writer: Writer, study: str, scores: list[Score], settings: EloSettings, min_consistency: float | None
) -> list[str]:
    ballots, scored, source = Ballots(writer, study), writer.setting("scored", {}), scores_source(study)
    made = {"elo": asdict(settings), "min_consistency": min_consistency, "stamp": ballots.stamp()}
    if scored.get(study) != made:
        writer.withdraw(source_of(SourceKind.PREDICTION, study_property(study, "complexity")))
    writer.set_setting("scored", scored | {study: made})
    whose = f"the study {study}" + ", with simulated raters" * ballots.has_simulated()
    whose += f", less raters of self-consistency under {min_consistency:g}" if min_consistency is not None else ""
    methods = {
        "eloScore": f"{settings}, on the random pairs of {whose}",
        "eloLow": "the 2.5th percentile over the shuffles",
        "eloHigh": "the 97.5th percentile over the shuffles",
        "comparisonCount": "the judgments behind the Elo score",
        "bradleyTerry": f"Bradley-Terry with ties as half wins, on all pairs of {whose}",
        "bradleyTerryError": "the standard error of the distance from the mean score",
    }
    ids = {image.name: image.id for image in writer.images_by_id(ballots.images())}
    rows = [
        (ids[each.name], [*astuple(each)[1:4], each.comparisons or None, each.bradley_terry, each.standard_error])
        for each in scores
    ]
    writer.record_inputs(source, ballots.images())
    return store(writer, source, {study_property(study, name): text for name, text in methods.items()}, rows)
