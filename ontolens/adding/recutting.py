"""What may become of a file's images when it is cut anew, or has changed: nothing that a user gave is lost."""

from collections.abc import Sequence

from ontolens.errors import OntolensError, counted, listed
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord
from ontolens.storage.spoken_of import spoken_of
from ontolens.survey.placing import lies_on_other_ground

_WAY_OUT = "Use another collection, or `export` what you want to keep and `remove` them first."


def refuse_losses(
    reader: Reader, replaced: Sequence[ImageRecord], changed: Sequence[tuple[ImageRecord, ImageRecord]]
) -> None:
    """`changed` pairs each chip of a changed file with what it becomes."""
    if names := _precious(reader, replaced):
        raise OntolensError(
            f"That would replace {counted(len(names), 'image')} with annotations, judgments or marks: {listed(names)}."
            f" A file has one set of chips. {_WAY_OUT}"
        )
    moved = [before for before, after in changed if lies_on_other_ground(before.place, after.place)]
    if names := _precious(reader, moved):
        raise OntolensError(
            f"The file has changed so that {counted(len(names), 'chip')} with annotations, judgments or marks would"
            f" lie on other ground: {listed(names)}. {_WAY_OUT}"
        )


def _precious(reader: Reader, images: Sequence[ImageRecord]) -> list[str]:
    ids = spoken_of(reader, (image.id for image in images)) if images else set()
    return [image.name for image in images if image.id in ids]
