"""Guessing a property of some images from the examples, and how sure each guess is."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from shlex import quote

import numpy as np

from ontolens.browsing.specimens import specimen_property
from ontolens.cache.view import View
from ontolens.errors import OntolensError, counted, listed
from ontolens.grouping import linked, look_alikes
from ontolens.labels import known_values, labels_of
from ontolens.learning.fitting import MOST_EXAMPLES
from ontolens.progress import track
from ontolens.sampling import drawn
from ontolens.storage.id_arrays import Ids
from ontolens.storage.records import ImageRecord
from ontolens.suggesting.fits import Examples, fits_of
from ontolens.suggesting.results import Suggestion, Suggestions
from ontolens.survey.overlaps import overlapping, thinned
from ontology.terms import Term
from retrieval.classifying import Calibration, Guesses
from retrieval.index import Floats, Rows

LEAST_EXAMPLES = 10
DOUBT = 0.9  # An annotation looks wrong when its neighbours favour another value over it with this confidence.
_AT_ONCE = 5000


class Guesser:
    """No image is guessed from its own group: the confidence was calibrated that way."""

    def __init__(
        self,
        view: View,
        prop: Term,
        known: Ids,
        targets: list[ImageRecord],
        outside: dict[int, Floats],
        group: Sequence[Term],
        is_filtered: bool,
    ) -> None:
        self._view, self._outside, self._notes = view, outside, list[str]()
        reader, lexicon = view.reader, view.lexicon
        examples = thinned(reader.by_content(drawn(reader, known, MOST_EXAMPLES)), self._notes)
        if len(known) > MOST_EXAMPLES:
            self._notes.append(f"{len(examples):,} examples were drawn from {len(known):,}, and only they are checked.")
        self._count = len(examples)
        self._images = list(dict.fromkeys([*examples, *targets]))
        position = {image: place for place, image in enumerate(self._images)}
        self._targets = [position[image] for image in targets]
        self._labels = labels_of(reader, lexicon, [prop], [image.id for image in self._images])
        self._check(is_filtered)
        self._vectors = self._vectors_of(np.arange(self._count))
        self._groups = self._grouped(group)
        if not group:
            self._mind_specimens(prop)

    def _grouped(self, group: Sequence[Term]) -> Rows:
        """Each image's group, from shared values, copies and overlaps."""
        view, images, examples = self._view, self._images, self._images[: self._count]
        others = _in_parts(np.arange(self._count, len(images)))
        vectors = chain(self._vectors, chain.from_iterable(map(self._vectors_of, others)))
        shared = labels_of(view.reader, view.lexicon, group, [image.id for image in images])
        shared.is_complete[[image.id < 0 for image in images]] = True  # An outside image has no group to lack.
        copies = look_alikes(view.reader, view.cache, examples)
        overlaps = overlapping(examples)  # Nothing is scored on the others.
        return linked(images, vectors, shared, copies, overlaps, self._notes)

    def _mind_specimens(self, prop: Term) -> None:
        view = self._view
        if (specimen := specimen_property(view)) is None or specimen == prop:
            return
        known = known_values(view.reader, view.lexicon, specimen, [image.id for image in self._images[: self._count]])
        if len(set(known.values())) < len(known):
            fix = f"Give --group {quote(view.lexicon.heading(specimen))}."
            self._notes.append(f"Images of one specimen flatter the accuracy and the confidence. {fix}")

    def _check(self, is_filtered: bool) -> None:
        heading, sizes = self._labels.heading, np.bincount(self._labels.classes[: self._count])
        among = " among those that pass the filter" * is_filtered
        if self._count < LEAST_EXAMPLES:
            raise OntolensError(
                f"suggest needs the {heading} of {LEAST_EXAMPLES} images or more, and has {self._count}{among}."
                " Accepted suggestions do not count."
            )
        if len(sizes) < 2:
            raise OntolensError(
                f"The only {heading}{among} is {self._labels.names[0]}, so there is nothing to choose."
                " Annotate some images with another value too."
            )
        if sizes.max() < 2:
            raise OntolensError(f"Every class of {heading} has only one member, so no suggestion can be tested.")
        if single := sorted(self._labels.names[each] for each in np.flatnonzero(sizes == 1)):
            self._notes.append(f"A class with only one member cannot be checked: {listed(single, '; ')}.")

    def _vectors_of(self, rows: Rows) -> Floats:
        ids = [self._images[row].id for row in rows]
        matrix = self._view.reader.matrix([image for image in ids if image > 0])
        if len(matrix) == len(ids):
            return matrix
        stored = iter(matrix)
        return np.array([next(stored) if image > 0 else self._outside[image] for image in ids])

    def _guesses(self) -> Guesses:
        """For every image. One whose group has examples is guessed by the fold that holds them out."""
        classes, groups, own = self._labels.classes, self._groups, self._groups[: self._count]
        if len(np.unique(own)) < 2:
            raise OntolensError("No example can be held out to test the suggestions, since all are in one group.")
        examples = Examples(self._vectors, classes[: self._count], own)
        fits = fits_of(examples, self._view.cache, self._labels.properties[0])
        order, parts, waiting = [np.arange(self._count)], [fits.guesses], np.arange(self._count, len(groups))
        for held, projection in zip(examples.held_out(), fits.projections, strict=True):
            asked = waiting[np.isin(groups[waiting], own[held])] if len(held) else waiting
            if batches := _in_parts(asked):
                classifier, waiting = examples.classifier(held, projection), np.setdiff1d(waiting, asked)
                order += batches
                for rows in track(batches, len(batches), f"Comparing, {_AT_ONCE:,} images at a time"):
                    parts.append(classifier.guess(self._vectors_of(rows), classes[rows]))
        return Guesses.joined(parts).at(np.argsort(np.concatenate(order)))

    def result(self, *, lists_doubts: bool) -> tuple[Suggestions, list[frozenset[Term]]]:
        """With the terms of each suggestion."""
        labels, guesses = self._labels, self._guesses()
        held_out = guesses.at(np.arange(self._count))
        is_right = held_out.classes == labels.classes[: self._count]
        calibration = Calibration.of(held_out, is_right)
        confidence, is_unlike = calibration.confidence(guesses.margins), guesses.strangeness > calibration.strangest

        def suggestion(row: int) -> Suggestion:
            nearest = labels.names[guesses.classes[row]]
            return Suggestion(
                self._images[row].name,
                None if is_unlike[row] else nearest,
                None if is_unlike[row] else round(float(confidence[row]), 4),
                nearest,
                [self._images[each].name for each in guesses.neighbours[row] if each >= 0],
                labels.names[labels.classes[row]] if labels.is_complete[row] else None,
                is_outside=self._images[row].id < 0,
            )

        doubt = calibration.confidence(held_out.margins_over_given) * lists_doubts
        hierarchy = self._view.reader.hierarchy()

        def is_only_vaguer(row: int) -> bool:
            (given,), (guessed,) = labels.values[labels.classes[row]], labels.values[guesses.classes[row]]
            return bool(given <= guessed.union(*map(hierarchy.ancestors, guessed)))

        doubtful = [
            row for row in np.argsort(-doubt, kind="stable")[: (doubt >= DOUBT).sum()] if not is_only_vaguer(row)
        ]
        if lists_doubts and not self._targets:
            self._notes.append(f"Every image has a {labels.heading} already." + " None looks wrong." * (not doubtful))
        elif unlike := int(is_unlike[self._targets].sum()):
            self._notes.append(f"No value is suggested for {counted(unlike, 'image')} unlike anything here.")
        result = Suggestions(
            labels.heading,
            list(map(suggestion, self._targets)),
            [replace(suggestion(row), doubt=round(float(doubt[row]), 4)) for row in doubtful],
            self._count,
            float(is_right.mean()),
            self._view.has_simulated,
            self._notes,
        )
        return result, [labels.values[guesses.classes[row]][0] for row in self._targets]


def _in_parts(rows: Rows) -> list[Rows]:
    return [rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE)]
