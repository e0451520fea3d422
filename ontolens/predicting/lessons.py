"""Learning from a study's judgments, or from a numeric property."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from complexity import validation
from complexity.bradley_terry import TYPICAL_SPREAD, bradley_terry
from complexity.correlation import explained, spearman
from complexity.estimation import estimate
from complexity.folds import FOLDS, folds
from complexity.judgments import Indices
from complexity.regression import MOST_EXAMPLES, Examples, Prediction, Regression
from ontolens.errors import OntolensError, counted
from ontolens.grouping import group_numbers
from ontolens.labels import suggestion_mark
from ontolens.predicting.features import Features
from ontolens.predicting.report import PredictReport
from ontolens.rating.rate import counted_tally
from ontolens.rating.storing import last_scoring
from ontolens.sampling import drawn
from ontolens.storage.asserted import by_image, subjects
from ontolens.storage.id_arrays import Ids
from ontolens.storage.judgments import Ballots
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontology.terms import Kind, Term, classify

LEAST_EXAMPLES = 10


@dataclass(frozen=True)
class Lesson:
    examples: list[ImageRecord]
    own: Prediction
    """The examples' values."""
    regression: Regression
    """Gives all other images' values."""
    shift: float
    """To be added to both."""
    inputs: list[int]
    """The ids of the images and properties that it stands on."""


def with_numbers(reader: Reader, prop: Term, images: Ids) -> Ids:
    """Those that have a number. Inferred values and accepted suggestions are left out."""
    is_suggested = np.isin(images, subjects(reader, suggestion_mark(prop)))
    return images[np.isin(images, subjects(reader, prop, numeric=True)) & ~is_suggested]


def numeric_values(reader: Reader, prop: Term, among: Sequence[int] | None = None) -> dict[int, float]:
    """By image id. Of several values, the mean."""
    values = defaultdict[int, set[float]](set)
    for image, found in by_image(reader, prop, among).items():
        for kind, number in map(classify, found):
            if number is not None and kind != Kind.BOOLEAN:
                values[image].add(number)
    return {image: sum(numbers) / len(numbers) for image, numbers in values.items()}


def check_enough(count: int, what: str) -> None:
    if count < LEAST_EXAMPLES:
        raise OntolensError(f"predict needs {what} for {LEAST_EXAMPLES} images or more, and there are {count}.")


def from_property(
    reader: Reader, features: Features, prop: Term, grouping: Sequence[Term], report: PredictReport
) -> Lesson:
    """An example gets its held-out prediction, so that no stored value flatters."""
    known = with_numbers(reader, prop, np.fromiter(features.images, np.int64))
    check_enough(len(known), "a number")
    if len(known) > MOST_EXAMPLES:
        report.notes.append(f"The {MOST_EXAMPLES:,} images to learn from were drawn from {len(known):,}.")
    examples = reader.by_content(drawn(reader, known, MOST_EXAMPLES))
    values = numeric_values(reader, prop, [image.id for image in examples])
    blocks, target = features.of(examples), np.array([values[image.id] for image in examples])
    if not np.ptp(target):
        raise OntolensError(f"Every image has the value {target[0]:g}, so there is nothing to learn.")
    held = validation.held_out_values(blocks, target, *_groups(reader, features, examples, grouping, report))
    report.spearman, report.r_squared = spearman(target, held.value), explained(target, held.value)
    report.rmse = float(np.sqrt(np.mean((held.value - target) ** 2)))
    report.coverage = float(np.mean(np.abs(held.value - target) <= 1.96 * held.error))
    held.is_unfamiliar[:] = False
    inputs = [reader.term_id(prop) or 0, *(image.id for image in examples)]
    return Lesson(examples, held, Regression(Examples(blocks), target), 0, inputs)


def from_judgments(
    reader: Reader, features: Features, study: str, grouping: Sequence[Term], report: PredictReport
) -> Lesson:
    """The judged images' mean is Elo's starting score."""
    tally = counted_tally(reader, study)
    readable = np.flatnonzero(np.isin(tally.images, list(features.images)))
    ids = tally.images[readable][tally.judgments.among(readable).counts() > 0]
    examples = reader.by_content([features.images[image] for image in ids.tolist()])
    check_enough(len(examples), "judgments")
    judgments = tally.judgments.among(tally.images.searchsorted([each.id for each in examples]))
    blocks = features.of(examples)
    report.judgments, report.simulated = len(judgments), report.simulated or bool(tally.simulated)
    linked, *unlinked = judgments.groups()
    if unlinked:
        report.notes.append(
            f"Only their looks place {counted(len(unlinked), 'group')} never compared with the largest."
        )
    if held := validation.held_out_scores(blocks, judgments, *_groups(reader, features, examples, grouping, report)):
        judged = bradley_terry(judgments.among(linked), prior_spread=TYPICAL_SPREAD).scores
        report.spearman = spearman(judged, held.value[linked])
        report.pairs_right = validation.share_foreseen(held.value, judgments)
    own, regression = estimate(judgments, blocks)
    start = last_scoring(reader, study).elo.start
    return Lesson(examples, own, regression, start - own.value[linked].mean(), Ballots(reader, study).images())


def _groups(
    reader: Reader, features: Features, examples: list[ImageRecord], grouping: Sequence[Term], report: PredictReport
) -> tuple[Indices, Indices]:
    groups, neighbours = group_numbers(reader, features.cache, examples, grouping)
    report.learned_from, report.groups = len(examples), int(groups.max()) + 1
    report.folds = min(FOLDS, report.groups)
    if not all(validation.taught(held, neighbours).any() for held in folds(groups)):
        cause = (
            "--group puts them all in one group" if grouping else "they are all copies of one, or chips that overlap"
        )
        raise OntolensError(f"No images can be held out to test the prediction, since {cause}.")
    if len(neighbours):
        report.notes.append(
            "Overlapping chips are held out in bands, and nothing is learned from those that touch one."
        )
    return groups, neighbours
