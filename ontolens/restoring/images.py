"""Finding an export's images in a collection, and giving new ones the names and sizes that they had."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath

from ontolens.adding.identity import has_changed
from ontolens.adding.recipes import job_for
from ontolens.errors import OntolensError, counted, listed
from ontolens.files import located
from ontolens.images.describing import describe_files, descriptor_named
from ontolens.progress import track
from ontolens.restoring.export_file import ExportFile
from ontolens.storage.records import ImageRecord, SourceKind, VectorRecord
from ontolens.storage.windows import Place, Point
from ontolens.storage.writer import JUDGED_IMAGES, Writer
from ontolens.survey.placing import lies_on_other_ground
from ontology import namespaces as ns
from ontology.terms import Term

_IN_USE = f"""SELECT 1 FROM triples WHERE {{}} AND source NOT IN
    (SELECT id FROM sources WHERE kind IN ('{SourceKind.IMAGES}', '{SourceKind.INFERENCE}'))"""
_BARE = f"""SELECT id FROM images WHERE NOT EXISTS ({_IN_USE.format("subject = images.id")})
    AND NOT EXISTS ({_IN_USE.format("predicate IN predicates AND object = images.id")})
    AND id NOT IN ({JUDGED_IMAGES})"""
_VECTOR = """SELECT made_from, dark, light, vectors.data, extras.data FROM vectors LEFT JOIN extras USING (image)
    WHERE image = ?"""

_CLUES: list[Callable[[ImageRecord], object]] = [
    lambda image: (image.name, image.content),
    lambda image: image.content_hash and image.path and (image.content, image.path),
    lambda image: image.content_hash and (image.content, PurePosixPath(image.name).name),
    lambda image: image.content_hash and image.content,
    lambda image: (image.name, image.chip),
    lambda image: image.path and (image.path, image.page, image.chip),
]


def matched(wanted: Mapping[Term, ImageRecord], images: Iterable[ImageRecord]) -> dict[Term, ImageRecord]:
    """One to one. Annotations follow the picture, so a name alone counts only where the content is not found."""
    found, free = dict[Term, ImageRecord](), dict(enumerate(images))
    for clue in _CLUES:
        if len(found) == len(wanted):
            break
        alike = defaultdict(list)
        for position in reversed(free):
            alike[clue(free[position])].append(position)
        for node, image in wanted.items():
            if node not in found and (key := clue(image)) and alike.get(key):
                found[node] = free.pop(alike[key].pop())
    return found


def as_exported(image: ImageRecord, exported: ImageRecord) -> ImageRecord:
    """With the pixel size and the levels that it lacks."""
    if image.path is None:
        return image
    levels = image if image.scale else exported
    size = image.pixel_size or exported.pixel_size
    return image._replace(pixel_size=size, scale=levels.scale, reference=levels.reference)


class Images:
    def __init__(self, writer: Writer, export: ExportFile) -> None:
        self._writer, self._export = writer, export
        present = writer.all_images()
        self._found = matched(export.images, present)
        claimed = {image.id for image in self._found.values()}
        self._found |= matched(export.removed, (image for image in present if image.id not in claimed))
        self._waiting: dict[Term, int] = {}
        if moved := [image.name for node, image in self._found.items() if self._lies_elsewhere(node, image)]:
            raise OntolensError(
                f"Since {export.path} was written, a file has changed so that {counted(len(moved), 'chip')} would lie"
                f" on other ground: {listed(moved)}. Put the earlier file back, or add this one with --chip alone."
            )

    def _lies_elsewhere(self, node: Term, image: ImageRecord) -> bool:
        was = self._export.images.get(node)
        if not (was and image.chip and was.content_hash != image.content_hash):
            return False
        centre, lonlat = self._point(node, ns.EASTING, ns.NORTHING), self._point(node, ns.LONGITUDE, ns.LATITUDE)
        return lies_on_other_ground(Place(centre=centre, lonlat=lonlat), image.place)

    def _point(self, node: Term, *axes: Term) -> Point | None:
        x, y = (self._export.coordinates.get((node, axis)) for axis in axes)
        return (x, y) if isinstance(x, int | float) and isinstance(y, int | float) else None

    def __len__(self) -> int:
        return len(self._found)

    def __contains__(self, node: Term) -> bool:
        return node in self._found

    def id_of(self, node: Term) -> int:
        if image := self._found.get(node):
            return image.id
        if node in self._export.removed:
            if node not in self._waiting:
                self._waiting[node] = self._keep_removed(node, self._export.removed[node])
            return self._waiting[node]
        if node not in self._export.images:
            raise OntolensError(f"{self._export.path}: {node} is no image that the export describes.")
        lacking = self._lacking()
        raise OntolensError(
            f"{self._export.path} speaks of {counted(len(lacking), 'image')} that this collection lacks, by name and"
            f" by content: {listed(lacking)}. Add them first, or use `ontolens add COLL --table {self._export.path}`."
        )

    def _lacking(self) -> list[str]:
        return [image.name for node, image in self._export.images.items() if node not in self._found]

    def _keep_removed(self, node: Term, image: ImageRecord) -> int:
        """Its judgments and marks wait for it, as they did where they came from."""
        writer, facts = self._writer, (image.name, *image.content)
        sql = "SELECT id FROM removed WHERE name = ? AND content_hash IS ? AND page IS ? AND chip IS ?"
        if known := writer.value(sql, *facts):
            return int(known)
        while writer.image_of(node) or writer.value("SELECT 1 FROM removed WHERE id = ?", writer.intern(node)):
            node = f"{node[:-1]}?removed>"
        writer.rows("INSERT INTO removed VALUES (?, ?, ?, ?, ?)", writer.intern(node), *facts)
        return writer.intern(node)

    def altered(self) -> set[Term]:
        """The images that are not here what they were there, so that nothing computed from them holds."""
        hashes = self._export.vector_hashes
        return {
            node
            for node, was in self._export.images.items()
            if (now := self._found.get(node))
            and (
                (now.picture_key, now.pixel_size) != (was.picture_key, was.pixel_size)
                or (node in hashes and self._writer.made_from(now.id) != hashes[node])
            )
        }

    def adopt(self) -> list[str]:
        """Gives notes for the user."""
        renamed, sized, lacking = self._rename(), self._resize(), self._lacking()
        return [
            *[f"Gave {counted(renamed, 'image')} the name and IRI from the export."] * bool(renamed),
            *[f"Gave {counted(sized, 'image')} the pixel size or scale from the export."] * bool(sized),
            *[f"Not in this collection, and not annotated in the export: {listed(lacking)}."] * bool(lacking),
        ]

    def _rename(self) -> int:
        """Only images that nothing speaks of yet."""
        writer, exported = self._writer, self._export.images
        iris = writer.texts(image.id for image in self._found.values())
        moving = {
            node: image
            for node, image in self._found.items()
            if node in exported and (iris[image.id], image.name) != (node, exported[node].name)
        }
        if not moving:
            return 0
        bare = set(writer.values(_BARE))
        moving = {node: image for node, image in moving.items() if image.id in bare}
        leaving = {image.id for image in moving.values()}
        holders = (each for node in moving for each in (writer.image_of(node), writer.image_named(exported[node].name)))
        if any(each and each.id not in leaving for each in holders) or writer.removed_names():
            return 0
        vectors = [VectorRecord(*writer.rows(_VECTOR, image.id).fetchone()) for image in moving.values()]
        writer.remove_images(leaving)
        records = [image._replace(id=writer.intern(node), name=exported[node].name) for node, image in moving.items()]
        for image, vector in zip(writer.put_images(records), vectors, strict=True):
            writer.put_vector(image, vector)
        self._found.update(zip(moving, records, strict=True))
        return len(records)

    def _resize(self) -> int:
        writer, exported = self._writer, self._export.images
        wanted = {node: as_exported(image, exported[node]) for node, image in self._found.items() if node in exported}
        changed = {node: image for node, image in wanted.items() if image != self._found[node]}
        sizes = [image.pixel_size for image in changed.values() if image.pixel_size]
        if sizes and not writer.count_with(ns.PIXEL_SIZE):
            writer.set_setting("ground_resolution", self._export.settings.get("ground_resolution", sizes[0]))
        if changed:
            writer.put_images(changed.values())
            self._found |= changed
            self._describe_again(changed.values())
        return len(changed)

    def _describe_again(self, images: Iterable[ImageRecord]) -> None:
        """From the collection's own files, where the new size or levels alter the vector."""
        writer, waiting = self._writer, defaultdict(list)
        descriptor = descriptor_named(writer.setting("descriptor")["name"])
        if writer.setting("descriptor")["version"] != descriptor.version:
            raise OntolensError("The descriptor has changed since these images were added. Run `ontolens add` first.")
        for image in images:
            job = job_for(image, located(writer.root, str(image.path)), descriptor, writer.setting("ground_resolution"))
            if job.made_from != writer.made_from(image.id):
                if has_changed(writer.root, image):
                    raise OntolensError(f"{job.path} has changed since it was added. Run `ontolens add` first.")
                waiting[job].append(image.id)
        results = describe_files(descriptor, list(waiting)) if waiting else ()
        for job, vector in track(results, len(waiting), "Describing images"):
            if isinstance(vector, str):
                raise OntolensError(vector)
            for image_id in waiting[job]:
                writer.put_vector(image_id, vector)
