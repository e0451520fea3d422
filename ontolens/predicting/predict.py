"""The `predict` operation."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from complexity.regression import AT_ONCE, Prediction
from ontolens.adding.add import catch_up_with_files
from ontolens.cache.view import View
from ontolens.computed import DEFAULT_STUDY, predictions_in_force, source_of, store, study_property
from ontolens.errors import OntolensError, listed
from ontolens.predicting import lessons
from ontolens.predicting.features import Features
from ontolens.predicting.report import PredictReport
from ontolens.progress import track
from ontolens.rating.options import study_name
from ontolens.rating.rate import tally_of
from ontolens.searching.conditions import used_properties, used_property
from ontolens.storage.id_arrays import every_image
from ontolens.storage.records import ImageRecord, SourceKind
from ontolens.workspace import Workspace
from ontology import namespaces as ns
from ontology.terms import Term


def predict(workspace: Workspace, from_: str | None, study: str | None, group: str | None) -> PredictReport:
    if from_ is not None and study is not None:
        raise OntolensError("predict learns from a --study or --from a property, and not from both.")
    study = study_name(study or DEFAULT_STUDY)
    with workspace.read() as view:
        basis = None if from_ is None else _numeric_property(view, from_)
        grouping = used_properties(view, group)
        if basis is None:
            _check_judged(view, study)
        lexicon, simulated = view.lexicon, view.has_simulated
    notes, unreadable = catch_up_with_files(workspace.database, workspace.cache)
    with workspace.read() as view:
        Features(view.reader, workspace.cache)  # The slow part keeps no one else from writing.

    prop = f"<{ns.OWN}{lexicon.local_name(basis)}Predicted>" if basis else study_property(study, "complexity")
    source = source_of(SourceKind.PREDICTION, prop)
    with workspace.write("predict") as writer:
        features = Features(writer, workspace.cache)
        if not features.images:
            raise OntolensError(listed(features.faults, "\n  "))
        report = PredictReport(source.name, 0, features.names, failed=features.faults or unreadable, notes=notes)
        report.simulated = simulated
        with threadpool_limits(1):  # On many small matrices, numpy's and SciPy's threads only hinder each other.
            if basis:
                lesson = lessons.from_property(writer, features, basis, grouping, report)
                method = f"Gaussian process regression of {lexicon.compact(basis)}"
            else:
                lesson = lessons.from_judgments(writer, features, study, grouping, report)
                method = f"Bradley-Terry on the study {study}, with a prior"
        methods = {
            prop: f"{method} on {', '.join(features.names)}" + ns.SIMULATED_MARK * report.simulated,
            f"{prop[:-1]}Error>": "the standard error",
            f"{prop[:-1]}Unfamiliar>": "whether the image is far from all that were learned from",
        }
        report.notes += store(writer, source, methods, _rows(lesson, features, report))
        writer.record_inputs(source, lesson.inputs)
        options = {"from_": basis and lexicon.compact(basis), "study": None if basis else study, "group": group}
        made = {source.name: {"properties": list(methods), "options": options}}
        writer.set_setting("predictions", writer.setting("predictions", {}) | made)
        return report


def predict_again(workspace: Workspace, in_force: list[str]) -> list[str]:
    """Make anew those of these predictions that have since been withdrawn. Gives notes for the user."""
    with workspace.read() as view:
        made, remaining = view.reader.setting("predictions"), predictions_in_force(view.reader)
    notes = []
    for name in (each for each in in_force if each not in remaining):
        try:
            notes += str(predict(workspace, **made[name]["options"])).splitlines()
        except OntolensError as error:
            notes.append(f"{name} is withdrawn, and could not be predicted again: {error}")
    return notes


def _numeric_property(view: View, words: str) -> Term:
    prop = used_property(view, words)
    name = view.lexicon.compact(prop)
    if name.removesuffix("Error") in view.reader.setting("predictions", {}):
        raise OntolensError(f"{name} is itself a prediction, and an accuracy against it would mean nothing.")
    if not (count := len(lessons.with_numbers(view.reader, prop, every_image(view.reader)))):
        raise OntolensError(f"--from takes a property that holds numbers, and {name} holds none.")
    lessons.check_enough(count, "a number")
    return prop


def _check_judged(view: View, study: str) -> None:
    try:
        tally = tally_of(view.reader, study)
    except OntolensError as error:
        raise OntolensError(f"{error} To learn from a column of numbers, give --from PROP.") from error
    lessons.check_enough(len(tally.images), "judgments")


def _rows(lesson: lessons.Lesson, features: Features, report: PredictReport) -> Iterator[tuple[int, list[Any]]]:
    """Values are rounded far below their errors, so that images share the stored terms."""
    digits = 3 - math.floor(math.log10(np.median(lesson.own.error)))
    for images, found in _predictions(lesson, features):
        columns = ((found.value + lesson.shift).tolist(), found.error.tolist(), found.is_unfamiliar.tolist())
        for image, value, error, is_unfamiliar in zip(images, *columns, strict=True):
            report.images += 1
            report.unfamiliar += [image.name] * is_unfamiliar
            yield image.id, [round(value, digits), round(error, digits), is_unfamiliar]


def _predictions(lesson: lessons.Lesson, features: Features) -> Iterator[tuple[list[ImageRecord], Prediction]]:
    yield lesson.examples, lesson.own
    taught = {image.id for image in lesson.examples}
    others = [image for image in features.images.values() if image.id not in taught]
    starts = range(0, len(others), AT_ONCE)
    for start in track(starts, len(starts), f"Predicting, {AT_ONCE} images at a time"):
        images = others[start : start + AT_ONCE]
        yield images, lesson.regression.predict(features.of(images))
