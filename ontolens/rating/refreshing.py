"""Bringing scores up to date while raters go on judging."""

from dataclasses import replace
from typing import Any

from ontolens.computed import predictions_in_force
from ontolens.rating.rate import scores_as_before, stored_settings
from ontolens.rating.ratings import Score
from ontolens.rating.storing import Basis, last_scoring, store_scores
from ontolens.storage.judgments import Ballots
from ontolens.storage.reader import Reader
from ontolens.workspace import Workspace


def is_behind(reader: Reader, study: str) -> bool:
    return bool(last_scoring(reader, study).get("stamp", [0, 0]) != Ballots(reader, study).stamp())


def refresh(workspace: Workspace, study: str) -> bool:
    """Fits outside the write lock. Gives whether it stored anything."""
    while workspace.database.is_writable:
        with workspace.read() as view:
            reader = view.reader
            if not is_behind(reader, study):
                break
            basis, settings = Basis.of(reader, study), stored_settings(reader, study)
            least = last_scoring(reader, study).get("min_consistency")
            scores = list(map(_rounded, scores_as_before(reader, study)))
        with workspace.write("rate") as writer:
            if not basis.holds(writer):
                continue
            predictions = _predictions_to_keep(writer, study)
            store_scores(writer, basis, scores, settings, least)
        if predictions:
            from ontolens.predicting.predict import predict_again

            predict_again(workspace, predictions)
        return True
    return False


def _predictions_to_keep(reader: Reader, study: str) -> list[str]:
    """The study's own is among them even if withdrawn, since the last refresh may have been stopped before it."""
    in_force, made = predictions_in_force(reader), reader.setting("predictions", {})
    return [name for name in made if name in in_force or made[name]["options"]["study"] == study]


def _rounded(score: Score) -> Score:
    """Every distinct number stays in the database for good. Tenths of a point soon recur, and lose nothing."""
    tenths: dict[str, Any] = {name: round(value, 1) for name, value in vars(score).items() if isinstance(value, float)}
    return replace(score, **tenths)
