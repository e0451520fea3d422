"""From the user's columns and files to a trial."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from ontolens.arguments import optional_path
from ontolens.cache.view import View
from ontolens.errors import OntolensError, counted, listed
from ontolens.evaluating.options import MOST_IMAGES, EvaluateOptions
from ontolens.evaluating.outside import Outside
from ontolens.evaluating.qrels import Marks, read_qrels
from ontolens.evaluating.query_table import QueryTable
from ontolens.evaluating.stored_marks import StoredMarks
from ontolens.evaluating.trial import Marked, Trial
from ontolens.evaluating.vectors import own_vectors
from ontolens.grouping import linked, look_alikes
from ontolens.labels import Labels, annotated, known_values, suggestion_mark
from ontolens.sampling import drawn
from ontolens.searching.conditions import used_properties
from ontolens.searching.filtering import select, selected_ids
from ontolens.storage.id_arrays import Ids, every_image
from ontolens.storage.records import ImageRecord
from ontolens.survey.overlaps import overlapping, thinned
from ontology.sparql.engine import DEFAULT_TIMEOUT, Engine
from ontology.terms import Term
from retrieval.index import Floats, Rows


def set_up(
    view: View, engine: Engine, relevant: Sequence[Term], options: EvaluateOptions, stack: ExitStack
) -> tuple[Trial, Floats]:
    """The trial, and its images' vectors. The files of the queries that the collection keeps last as `stack` does."""
    reader, notes, outside = view.reader, list[str](), Outside(view, options.get("pixel_size"), stack)
    filter_by, group = (used_properties(view, each) for each in (options.get("filter_by"), options.get("group")))
    queries, qrels, encoding = optional_path(options.get("queries")), options.get("qrels"), options.get("encoding")
    table = QueryTable(view, queries, outside, options.get("key"), encoding) if queries else None
    marks = read_qrels(reader, Path(qrels).expanduser(), outside, encoding) if qrels else None
    stored = StoredMarks(view, outside, notes) if options.get("marks") else None
    marks = stored.marks if stored else marks
    properties = (*relevant, *filter_by, *group)
    if any(suggestion_mark(prop) in view.predicates for prop in properties):
        notes.append("Accepted suggestions are left out, since they are not truth.")
    chosen, subset = _chosen(view, engine, options)
    most = options.get("gallery") or MOST_IMAGES
    gallery = _gallery(view, chosen, relevant, most, bool(marks), notes)
    among = [each.id for each in (*gallery, *(table.images if table else ()))] if reader.image_count() > most else None
    known = {prop: known_values(reader, view.lexicon, prop, among) for prop in properties}
    asked = gallery + outside.images
    if table:
        known = {prop: each | table.values(prop, each, is_new_usual=prop in group) for prop, each in known.items()}
        notes += table.notes
        asked = [image for image in table.images if all(image.id in known[prop] for prop in relevant)]
        _note_left_out(view, len(asked), len(table.images), relevant, "query", notes)
    images = reader.by_content({*gallery, *asked})
    ids = [image.id for image in images]
    position = {image: place for place, image in enumerate(ids)}

    def labels(properties: Sequence[Term]) -> Labels:
        return Labels({prop: known[prop] for prop in properties}, ids, view.lexicon)

    def positions(some: Sequence[ImageRecord]) -> Rows:
        return np.sort([position[image.id] for image in some])

    vectors, grouping = own_vectors(view, images), labels(group)
    groups = linked(images, vectors, grouping, look_alikes(reader, view.cache, images), overlapping(images), notes)
    trial = Trial(
        images,
        queries=positions(asked),
        gallery=positions(gallery),
        groups=groups,
        relevance=labels(relevant),
        filter=labels(filter_by) if filter_by else None,
        grouped_by=grouping.heading,
        subset=subset,
        is_simulated=view.has_simulated or bool(table and table.is_simulated),
        notes=notes,
    )
    if marks:
        trial = _with_marks(trial, marks, position, options.get("complete", False), table is not None)
    if (sample := options.get("sample")) and sample < len(trial.queries):
        notes.append(f"The queries are a sample of {sample:,}, from {len(trial.queries):,}.")
        trial.queries = np.sort(np.random.default_rng(0).choice(trial.queries, sample, replace=False))
    if stored and not filter_by:
        trial.filter = stored.searched(engine, images, trial.queries, options.get("timeout", DEFAULT_TIMEOUT))
    _check(trial)
    return trial, vectors


def _chosen(view: View, engine: Engine, options: EvaluateOptions) -> tuple[Ids, str]:
    if not view.reader.image_count():
        raise OntolensError("There are no images yet.")
    selection = select(view, engine, options)
    if not selection.text:
        return every_image(view.reader), ""
    if not selection.mask.any():
        raise OntolensError(" ".join(selection.notes))
    return selected_ids(view, selection), selection.text


def _gallery(
    view: View, chosen: Ids, relevant: Sequence[Term], most: int, has_marks: bool, notes: list[str]
) -> list[ImageRecord]:
    """The images to search: those of the chosen that are annotated, or a sample of them."""
    usable = annotated(view.reader, view.lexicon, relevant, chosen)
    _note_left_out(view, len(usable), len(chosen), relevant, "image", notes)
    if len(usable) > most:
        if has_marks:  # Among fewer images, the marked ones would rank higher than they do.
            raise OntolensError(
                f"Marks are scored among all the images, which are {len(usable):,}, and the limit is {most:,}."
                " Pick fewer with --has or --where, or raise it with --gallery, at about 8 kB of memory an image."
            )
        notes.append(f"The images are a sample of {most:,}, from {len(usable):,}.")
    gallery = drawn(view.reader, usable, most)
    return gallery if has_marks else thinned(gallery, notes)


def _note_left_out(view: View, kept: int, total: int, relevant: Sequence[Term], noun: str, notes: list[str]) -> None:
    """Nobody knows whether an image with no annotation is relevant, so it counts neither for a model nor against."""
    headings = " and ".join(map(view.lexicon.heading, relevant))
    if not kept:
        raise OntolensError(f"No {noun} is annotated with {headings}. Accepted suggestions do not count.")
    if kept < total:
        notes.append(f"Left out {counted(total - kept, noun)} not annotated with {headings}.")


def _with_marks(trial: Trial, marks: Marks, position: dict[int, int], is_complete: bool, is_listed: bool) -> Trial:
    """The queries are those that have marks. Unless every pair has one, they are taken to be of hits alone."""
    placed = [
        (position[one], position[other], mark)
        for (one, other), mark in marks.items()
        if {one, other} <= position.keys()
    ]
    marked = Marked([(one, other, mark) for one, other, mark in placed if mark is not None], len(position))
    queries = np.intersect1d(trial.queries, np.array([each[0] for each in placed], np.int64))
    if not len(queries):
        raise OntolensError("None of these images is marked for any of the queries.")
    if is_listed and len(queries) < len(trial.queries):
        trial.notes.append(f"Left out {counted(len(trial.queries) - len(queries), 'query')} with no marks.")
    groups = trial.groups
    counts = np.isin(marked.queries, queries) & np.isin(marked.images, trial.gallery)
    counts &= groups[marked.queries] != groups[marked.images]
    in_group = np.bincount(groups[trial.gallery], minlength=len(groups))
    is_partial = not is_complete and counts.sum() < (len(trial.gallery) - in_group[groups[queries]]).sum()
    if is_partial:
        trial.notes.append(
            "Only some images are marked, so there are only measures of the first hits, and an unjudged hit counts as"
            " irrelevant. If every relevant image is marked, give --complete."
        )
    return replace(trial, queries=queries, relevance=marked, is_partial=bool(is_partial))


def _check(trial: Trial) -> None:
    if len(np.unique(trial.groups)) < 2:
        cause = (
            "--group puts them all in one group"
            if trial.grouped_by
            else "there is only one, apart from copies and overlaps"
        )
        raise OntolensError(f"No image can be a candidate for another, since {cause}.")
    if isinstance(labels := trial.relevance, Labels):
        if len(labels.values) < 2:
            raise OntolensError(f"Every image has the {labels.heading} {labels.names[0]}, so every hit is relevant.")
        sizes = np.bincount(labels.classes)
        if sizes.max() == 1 and all(len(each) == 1 for row in labels.values for each in row):
            raise OntolensError(
                f"Every class of {labels.heading} has only one member ({listed(labels.names, '; ', 3)}), so nothing is"
                " relevant to any query. Give columns whose values images share."
            )
