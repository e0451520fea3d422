"""What an RDF export tells `add`: the files, and how their images were described."""

from collections import defaultdict
from dataclasses import replace

from ontolens.adding.finding import Files, Found
from ontolens.adding.identity import Arrival
from ontolens.adding.options import AddOptions
from ontolens.errors import OntolensError, counted, listed
from ontolens.files import located
from ontolens.restoring.export_file import ExportFile
from ontolens.restoring.images import as_exported, matched
from ontolens.scratch import Spool
from ontolens.storage.reader import Reader
from ontolens.storage.records import GIVEN_VECTORS, ImageRecord
from ontology.namespaces import PIXEL_SIZE


class Exported:
    """The user's options come first. With `names_files`, the export says which files to add."""

    def __init__(self, export: ExportFile, options: AddOptions, *, names_files: bool) -> None:
        self._export, self._options, self._names_files = export, options, names_files
        self._of_file: dict[str, list[ImageRecord]] = defaultdict(list)
        self._alike: dict[tuple[str | None, str | None], str] = {}
        for image in export.images.values():
            if image.path:
                if image.path not in self._of_file:
                    for clue in _clues(image.path, image.file_name, str(image.content_hash)):
                        self._alike.setdefault(clue, image.path)
                self._of_file[image.path].append(image)

    def images_of(self, stored: str, name: str, digest: str) -> list[ImageRecord]:
        """Those of the export's file that is most like this one."""
        paths = (self._alike[clue] for clue in _clues(stored, name, digest) if clue in self._alike)
        return next((self._of_file[path] for path in paths), [])

    def options(self, reader: Reader) -> AddOptions:
        name = self._export.settings.get("descriptor", {}).get("name", GIVEN_VECTORS)
        if self._options.descriptor != "auto" or reader.setting("descriptor") or name == GIVEN_VECTORS:
            return self._options
        try:
            return replace(self._options, descriptor=name)
        except OntolensError as error:
            raise OntolensError(f"{self._export.path}: {error}") from error

    def files(self, reader: Reader) -> Files:
        export = self._export
        files = Files(
            (path, Found(str(located(reader.root, path)), images[0].file_name, True))
            for path, images in self._of_file.items()
        )
        if not files:
            raise OntolensError(f"{export.path} names no image files. For your own vectors, add_vectors and annotate.")
        if missing := [file.location for _, file in files.items() if not file.path.is_file()]:
            raise OntolensError(
                f"{export.path} names {counted(len(missing), 'file')} that cannot be found: {listed(missing, most=3)}."
                " If the images have moved, give their folder too."
            )
        return files

    def with_facts(self, arrivals: Spool[Arrival]) -> Spool[Arrival]:
        """New images get their pixel sizes and levels. A page that had been removed stays out."""
        images, result = self._export.images, []
        was = {record: images[node] for node, record in matched(images, (each.record for each in arrivals)).items()}
        for arrival in arrivals:
            if arrival.earlier or (arrival.record not in was and not self._names_files):
                result.append(arrival)
            elif exported := was.get(arrival.record):
                result.append(arrival._replace(record=as_exported(arrival.record, exported)))
        return Spool(result)

    def ground_resolution(self, reader: Reader) -> float | None:
        is_settled = self._options.pixel_size or reader.count_with(PIXEL_SIZE)
        return None if is_settled else self._export.settings.get("ground_resolution")


def _clues(stored: str, name: str, digest: str) -> list[tuple[str | None, str | None]]:
    """The surest first."""
    last = name.rpartition("/")[2]
    return [(digest, stored), (digest, name), (digest, last), (digest, None), (None, name), (None, stored)]
