"""Storing scores, which may have been fitted before the write began."""

from dataclasses import asdict, dataclass
from typing import Self

from complexity.elo import EloSettings
from ontolens.computed import estimate_source, scores_source, store, study_property
from ontolens.rating.ratings import Score
from ontolens.storage.judgments import Ballots
from ontolens.storage.reader import Reader
from ontolens.storage.writer import Writer
from ontology.namespaces import SIMULATED_MARK


@dataclass(frozen=True)
class Scoring:
    """How a study's stored scores were made."""

    elo: EloSettings
    min_consistency: float | None
    stamp: list[int]
    """Of the judgments that they stand on."""


def last_scoring(reader: Reader, study: str) -> Scoring:
    """For a study that was never scored, the defaults and no judgments."""
    made = reader.setting("scored", {}).get(study, {})
    return Scoring(EloSettings(**made.get("elo", {})), made.get("min_consistency"), made.get("stamp", [0, 0]))


def is_behind(reader: Reader, study: str) -> bool:
    return last_scoring(reader, study).stamp != Ballots(reader, study).stamp()


def image_stamp(reader: Reader) -> tuple[int, int]:
    """Changes whenever an image comes or goes."""
    return reader.revision().row_count, reader.image_count()


@dataclass(frozen=True)
class Basis:
    """What a fit saw. Scores are stored under its stamp, so votes that came meanwhile leave them behind."""

    study: str
    stamp: list[int]
    judged: list[int]
    ids: dict[str, int]
    is_simulated: bool
    surroundings: object

    @classmethod
    def of(cls, reader: Reader, study: str) -> Self:
        ballots = Ballots(reader, study)
        judged = ballots.images()
        ids = {image.name: image.id for image in reader.images_by_id(judged)}
        return cls(study, ballots.stamp(), judged, ids, ballots.has_simulated(), _surroundings(reader, study))

    def holds(self, reader: Reader) -> bool:
        """False if images have come or gone since, or other scores were stored."""
        return self.surroundings == _surroundings(reader, self.study)


def _surroundings(reader: Reader, study: str) -> object:
    return image_stamp(reader), last_scoring(reader, study)


def store_scores(
    writer: Writer, basis: Basis, scores: list[Score], settings: EloSettings, min_consistency: float | None
) -> list[str]:
    """Gives notes for the user."""
    study, scored, source = basis.study, writer.setting("scored", {}), scores_source(basis.study)
    made = asdict(Scoring(settings, min_consistency, basis.stamp))
    if scored.get(study) != made:
        writer.withdraw(estimate_source(study))
    writer.set_setting("scored", scored | {study: made})
    whose = f"the study {study}"
    whose += f", less raters of self-consistency under {min_consistency:g}" if min_consistency is not None else ""
    whose += SIMULATED_MARK * basis.is_simulated
    methods = {
        "eloScore": f"{settings}, on the random pairs of {whose}",
        "eloLow": "the 2.5th percentile over the shuffles",
        "eloHigh": "the 97.5th percentile over the shuffles",
        "comparisonCount": "the judgments behind the Elo score",
        "bradleyTerry": f"Bradley-Terry with ties as half wins, on all pairs of {whose}",
        "bradleyTerryError": "the standard error of the distance from the mean score",
    }
    rows = [(basis.ids[each.name], _values(each)) for each in scores]
    writer.record_inputs(source, basis.judged)
    return store(writer, source, {study_property(study, name): text for name, text in methods.items()}, rows)


def _values(score: Score) -> list[float | None]:
    elo = [score.elo, score.elo_low, score.elo_high, score.comparisons or None]
    return [*elo, score.bradley_terry, score.standard_error]
