"""The `predict` operation."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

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
from ontolens.rating.storing import image_stamp, last_scoring
from ontolens.scratch import Spool
from ontolens.searching.conditions import used_properties, used_property
from ontolens.storage.id_arrays import every_image
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord, SourceKind
from ontolens.workspace import Workspace
from ontology import namespaces as ns
from ontology.terms import Term


class _Task(NamedTuple):
    study: str
    basis: Term | None
    """The property to learn, in place of the study's judgments."""
    grouping: list[Term]
    is_simulated: bool


class _Fit(NamedTuple):
    rows: Spool[tuple[int, list[Any]]]
    inputs: list[int]
    report: PredictReport
    grounds: object


def predict(workspace: Workspace, from_: str | None, study: str | None, group: str | None) -> PredictReport:
    """Fits outside the write lock, so that raters can go on, and within it only if its grounds change meanwhile."""
    if from_ is not None and study is not None:
        raise OntolensError("predict learns from a --study or --from a property, and not from both.")
    study = study_name(study or DEFAULT_STUDY)
    with workspace.read() as view:
        basis = None if from_ is None else _numeric_property(view, from_)
        task, lexicon = _Task(study, basis, used_properties(view, group), view.has_simulated), view.lexicon
        if basis is None:
            _check_judged(view, study)
    if basis:
        prop = f"<{ns.OWN}{lexicon.local_name(basis)}Predicted>"
        method = f"Gaussian process regression of {lexicon.compact(basis)}"
    else:
        prop, method = study_property(study, "complexity"), f"Bradley-Terry on the study {study}, with a prior"
    source = source_of(SourceKind.PREDICTION, prop)

    notes, unreadable = catch_up_with_files(workspace.database, workspace.cache)
    with workspace.read() as view:
        fit = _fit(view.reader, workspace.cache, task, source.name)
    with workspace.write("predict") as writer:
        if fit.grounds != _grounds(writer, task):
            fit = _fit(writer, workspace.cache, task, source.name)
        report = fit.report
        methods = {
            prop: f"{method} on {', '.join(report.features)}" + ns.SIMULATED_MARK * report.simulated,
            f"{prop[:-1]}Error>": "the standard error",
            f"{prop[:-1]}Unfamiliar>": "whether the image is far from all that were learned from",
        }
        report.notes = [*notes, *report.notes, *store(writer, source, methods, fit.rows)]
        report.failed = report.failed or unreadable
        writer.record_inputs(source, fit.inputs)
        options = {"from_": basis and lexicon.compact(basis), "study": None if basis else study, "group": group}
        made = {source.name: {"properties": list(methods), "options": options}}
        writer.set_setting("predictions", writer.setting("predictions", {}) | made)
        return report


def _fit(reader: Reader, cache: Path, task: _Task, name: str) -> _Fit:
    features = Features(reader, cache)
    if not features.images:
        raise OntolensError(listed(features.faults, "\n  "))
    report = PredictReport(name, 0, features.names, simulated=task.is_simulated, failed=features.faults)
    with threadpool_limits(1):  # On many small matrices, numpy's and SciPy's threads only hinder each other.
        if task.basis:
            lesson = lessons.from_property(reader, features, task.basis, task.grouping, report)
        else:
            lesson = lessons.from_judgments(reader, features, task.study, task.grouping, report)
    rows = Spool(_rows(lesson, features, report))
    report.quartiles = np.percentile([row[0] for _, row in rows], range(0, 101, 25)).tolist()
    return _Fit(rows, lesson.inputs, report, _grounds(reader, task))


def _grounds(reader: Reader, task: _Task) -> object:
    """Changes with all that would withdraw the prediction. Single votes do not, until they are scored."""
    images = hash(tuple(map(hash, reader.each_image(reader.image_ids()))))
    taught = lessons.numeric_values(reader, task.basis) if task.basis else last_scoring(reader, task.study)
    return image_stamp(reader), images, taught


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
