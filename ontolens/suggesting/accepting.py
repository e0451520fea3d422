"""Storing suggestions, with the marks that tell them from annotations."""

from collections.abc import Sequence
from typing import NamedTuple

from ontolens.batches import batched
from ontolens.computed import definitions, source_of
from ontolens.errors import OntolensError, counted
from ontolens.labels import Values, suggestion_mark
from ontolens.storage.records import ImageRecord, SourceKind
from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term


class Accepted(NamedTuple):
    image: ImageRecord
    values: Values
    confidence: float


def accept(writer: Writer, prop: Term, sure: Sequence[Accepted], is_simulated: bool) -> tuple[set[int], list[str]]:
    """An annotation stays, and an earlier suggestion gives way. Gives the ids of the images changed, and notes."""
    mark = suggestion_mark(prop)
    source, confidence = source_of(SourceKind.SUGGESTIONS, mark), f"{mark[:-1]}Confidence>"
    have = writer.asserted(prop, unless_from=source)
    unchanged = set(writer.images_by_id(each.image.id for each in sure))  # Others may have written meanwhile.
    fresh = [each for each in sure if each.image.id not in have and each.image in unchanged]
    notes = [f"Accepted {counted(len(fresh), 'suggestion')}."]
    if len(fresh) < len(sure):
        notes.append(f"Left as they are: {counted(len(sure) - len(fresh), 'image')} with a value already.")
    if not fresh:
        return set(), notes
    if not writer.lexicon().is_computed(mark) and writer.asserted(mark):
        raise OntolensError(
            f"Accepted suggestions are recorded in {source.name}, which one of your files fills. Rename that column."
        )
    method = "the nearest annotated images, under a distance learned from them; accepted by its confidence"
    methods = {mark: method + ns.SIMULATED_MARK * is_simulated, confidence: "the chance that the suggestion is right"}
    writer.replace(source, list(definitions(methods)), complete=False)
    for batch in batched(fresh):
        subjects, statements = writer.texts(each.image.id for each in batch), []
        for image, values, chance in batch:
            statements += [(subjects[image.id], predicate, value) for predicate in (prop, mark) for value in values]
            statements.append((subjects[image.id], confidence, terms.from_python(chance)))
        writer.replace(source, statements, complete=False)
    writer.record_inputs(source, [writer.intern(prop)])
    notes.append(f"{source.name} marks them, and `remove --source {source.name}` takes them back.")
    return {each.image.id for each in fresh}, notes
