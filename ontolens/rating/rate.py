"""Scoring a collection's study, and keeping its stored scores up to date."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ontolens.computed import command, predictions_in_force, scores_source
from ontolens.errors import OntolensError, counted, listed
from ontolens.rating.options import RateOptions, elo_settings
from ontolens.rating.ratings import Ratings, Score
from ontolens.rating.scoring import rate_tally, score
from ontolens.rating.storing import Basis, is_behind, last_scoring, store_scores
from ontolens.rating.tally import Tally
from ontolens.storage.judgments import Ballots, studies
from ontolens.storage.reader import Reader
from ontolens.storage.writer import Writer
from ontolens.workspace import Workspace
from ontology.lexicon import did_you_mean


def rate_study(reader: Reader, study: str, options: RateOptions) -> Ratings:
    """Stores nothing."""
    tally = tally_of(reader, study)
    settings = elo_settings(last_scoring(reader, study).elo, options)
    ratings = rate_tally(study, tally, _names(reader, tally), settings, options.get("min_consistency"))
    if aside := Ballots(reader, study).count() - len(tally.judgments):
        ratings.notes.append(f"Kept, but not counted: {counted(aside, 'judgment')} of removed images.")
    ratings.collection = reader.root
    return ratings


def rate_again(writer: Writer, changed: Sequence[str] = ()) -> None:
    """Make anew, with their own settings, the scores of these studies and those that this write has made stale."""
    gone = writer.withdraw_stale()
    for study in writer.setting("scored", {}):
        if study in changed or scores_source(study) in gone:
            last, scores = last_scoring(writer, study), _scores_as_before(writer, study)
            store_scores(writer, Basis.of(writer, study), scores, last.elo, last.min_consistency)


def refresh(workspace: Workspace, study: str) -> bool:
    """Fits outside the write lock, so that raters can go on. Gives whether it stored anything."""
    while workspace.database.is_writable:
        with workspace.read() as view:
            if not is_behind(view.reader, study):
                break
            basis, last = Basis.of(view.reader, study), last_scoring(view.reader, study)
            scores = list(map(_rounded, _scores_as_before(view.reader, study)))
        with workspace.write("rate") as writer:
            if not basis.holds(writer):
                continue
            predictions = predictions_to_keep(writer, study)
            store_scores(writer, basis, scores, last.elo, last.min_consistency)
        restore_predictions(workspace, predictions)
        return True
    return False


def predictions_to_keep(reader: Reader, study: str) -> list[str]:
    """The study's own is among them even if withdrawn, since the last run may have been stopped before it."""
    in_force, made = predictions_in_force(reader), reader.setting("predictions", {})
    return [name for name in made if name in in_force or made[name]["options"]["study"] == study]


def restore_predictions(workspace: Workspace, names: list[str]) -> list[str]:
    """Make anew those that new scores have withdrawn. Gives notes for the user."""
    if not names:
        return []
    from ontolens.predicting.predict import predict_again  # Slow to import.

    return predict_again(workspace, names)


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
    importing = f"{command('rate', study=study)} --judgments FILE"
    fix = f"Collect some under Judge in `ontolens serve`, or import them with `{importing}`."
    raise OntolensError(f"The study {study!r} has no judgments. {fix}{hint}")


def counted_tally(reader: Reader, study: str) -> Tally:
    """Without the raters whom the last `rate` left out."""
    tally = Tally.of(Ballots(reader, study).ballots())
    return tally.without(tally.inconsistent(last_scoring(reader, study).min_consistency))


def _scores_as_before(reader: Reader, study: str) -> list[Score]:
    """Of the present judgments, with the settings of the last `rate`."""
    settings, tally = last_scoring(reader, study).elo, counted_tally(reader, study)
    return score(tally, list(_names(reader, tally).values()), settings) if len(tally.judgments) else []


def _names(reader: Reader, tally: Tally) -> dict[int, str]:
    return {image.id: image.name for image in reader.images_by_id(tally.images.tolist())}


def _rounded(score: Score) -> Score:
    """Every distinct number stays in the database for good. Tenths of a point soon recur, and lose nothing."""
    tenths: dict[str, Any] = {name: round(value, 1) for name, value in vars(score).items() if isinstance(value, float)}
    return replace(score, **tenths)
