"""The `remove` operation: images, or all that one source said."""

from ontolens.cache.view import View
from ontolens.errors import OntolensError, listed
from ontolens.files import Locator
from ontolens.names import Names
from ontolens.searching.filtering import FilterOptions, select
from ontolens.storage.judgments import judgment_files
from ontolens.storage.records import REMOVABLE_SOURCES, SourceKind
from ontolens.storage.writer import Writer
from ontology.sparql.engine import Engine


def remove(writer: Writer, view: View, engine: Engine, names: list[str] | None, filters: FilterOptions) -> int:
    """The images' judgments and marks are kept but count no more, so the other images' scores are made again."""
    is_filtered = filters.get("where") is not None or filters.get("bbox") is not None or bool(filters.get("has"))
    if (names is not None) == is_filtered:
        raise OntolensError("Say what to remove: either name images, or give a filter.")
    if names is None:
        images = view.image_ids[select(view, engine, filters).candidates.rows].tolist()
    else:
        images = [image.id for image in Names(writer, writer.base).all_images(names)]
    writer.remove_images(images)
    if writer.setting("scored"):
        from ontolens.rating.rate import rate_again

        rate_again(writer)
    return len(images)


def withdraw(writer: Writer, source: str) -> int:
    """`source` is a path to a file, which need not exist any more, or a source's name as `info` shows it."""
    names = (Locator(writer.root).stored(source), source)
    files = judgment_files(writer)
    if any(name in files for name in names):
        from ontolens.rating.importing import withdraw_file
        from ontolens.rating.rate import rate_again

        withdrawn = withdraw_file(writer, names)
        rate_again(writer, list(withdrawn))
        return sum(withdrawn.values())
    known = {each.shown: each for each in writer.sources() if each.kind in REMOVABLE_SOURCES}
    predictions = writer.setting("predictions", {})
    if predictions.pop(source, None):  # So that no one is reminded to make it again.
        writer.set_setting("predictions", predictions)
        return writer.withdraw(known[source]) if source in known else 0
    found = known.get(names[0]) or known.get(source)
    if found is None:
        raise OntolensError(
            f"No annotations came from {source}. The sources are: {listed([*known, *files], most=20) or 'none'}."
        )
    if found.kind == SourceKind.METRICS:
        writer.set_setting("metrics", None)
    return writer.withdraw(found)
