"""The `add` operation.

Describing images is slow, so it happens outside any transaction. The write is first rehearsed and
rolled back, which shows which vectors are needed and finds a fault in the table before that work.
Once they are all at hand, the same write is made for good.
"""

from collections.abc import Sequence
from pathlib import Path

from pyroaring import BitMap

from ontolens.adding import finding
from ontolens.adding.exported import Exported
from ontolens.adding.identity import Arrival, Fingerprint, Identities, fingerprint_files, has_changed
from ontolens.adding.options import AddOptions
from ontolens.adding.parts import Parts
from ontolens.adding.pending import Pending, pending_in
from ontolens.adding.recipes import Recipes, ground_resolution, refuse_given_vectors
from ontolens.adding.report import AddReport
from ontolens.adding.storing import Jobs, Storing
from ontolens.annotating.annotate import place_terms
from ontolens.annotating.from_rdf import RdfImport
from ontolens.annotating.from_table import import_table
from ontolens.annotating.options import TableOptions
from ontolens.annotating.report import AnnotateReport
from ontolens.errors import OntolensError, counted, listed
from ontolens.progress import track
from ontolens.scratch import Shelf, Spool
from ontolens.storage.database import Database
from ontolens.storage.reader import Reader
from ontolens.storage.records import Revision
from ontolens.storage.writer import Writer
from ontolens.tables.reading import read_tables
from ontology.namespaces import PIXEL_SIZE
from ontology.rdf_files import READ_SUFFIXES
from retrieval.descriptors.base import Descriptor


class Addition:
    def __init__(
        self,
        database: Database,
        paths: Sequence[Path],
        table: Path | None,
        options: AddOptions,
        table_options: TableOptions,
    ) -> None:
        self._database = database
        self._rdf = RdfImport(table, database.root) if table and table.suffix.lower() in READ_SUFFIXES else None
        export = self._rdf.export if self._rdf else None
        self._exported = Exported(export, options, names_files=not paths) if export else None
        self._table = table = None if self._rdf else table
        self._table_options = table_options
        self._sheets = read_tables(table, table_options.get("encoding")) if table else []
        self._notes: list[str] = []
        self._arrived: tuple[Revision, Spool[Arrival]] | None = None
        self._parts = Parts(options, self._exported.images_of if self._exported else None)
        self._replaced: dict[str, list[int]] = {}
        self._fingerprints = Shelf[Fingerprint]()
        self._faults: dict[str, str] = {}
        with database.read() as reader:
            refuse_given_vectors(reader)
            self._recipes = Recipes(self._exported.options(reader) if self._exported else options)
            self._files = self._find(reader, paths, options)
            self._named = Spool(self._files if paths and table else ())
            self._fingerprint(reader, self._files)
            self._descriptor = self._recipes.descriptor(reader, self._arrivals(reader))

    def _find(self, reader: Reader, paths: Sequence[Path], options: AddOptions) -> finding.Files:
        files, passed_over = finding.in_paths(paths, reader, with_surveys=bool(options.chip))
        if passed_over:
            kinds = listed([kind for kind, _ in passed_over.most_common()])
            self._notes.append(f"Passed over {counted(passed_over.total(), 'file')} with no image extension: {kinds}.")
        if drawn := [files.pop(each).name for each in list(finding.own_pictures(reader, files))]:
            self._notes.append(f"Passed over the maps and sheets that ontolens drew: {listed(drawn)}.")
            if not files:
                raise OntolensError(f"Nothing to add. {self._notes[-1]}")
        if self._table:
            named = finding.in_table(
                reader, self._table, self._sheets, self._table_options.get("key"), required=not paths
            )
            if not (paths or options.chip):
                finding.refuse_uncut(reader, self._table, self._sheets, named)
            renamed = ((key, file._replace(name=(named.get(key) or file).name)) for key, file in files.items())
            files = finding.Files(renamed) if paths else named
        elif self._exported and not paths:
            files = self._exported.files(reader)
        elif self._rdf and not paths:
            raise OntolensError("RDF names image files only if `export` wrote it. Give the images' folder too.")
        elif not paths and not (files := finding.in_collection(reader, required=False)):
            raise OntolensError(
                "Nothing to add. Give image files, a folder or --table, after the collection's own folder."
            )
        elif not paths and options.chip:
            raise OntolensError("Name the files or the folder that --chip is to cut.")
        return files

    def _fingerprint(self, reader: Reader, files: finding.Files) -> None:
        checked = track(files.items(), len(files), "Checking files")
        self._fingerprints.update(fingerprint_files(reader, checked, self._faults))
        self._refuse_faults()

    def _arrivals(self, reader: Reader) -> Spool[Arrival]:
        """Worked out again only if someone else has written meanwhile, or there are more files."""
        if self._arrived is None or self._arrived[0] != reader.revision():
            identities = Identities(reader, self._parts, self._faults)
            arrivals = Spool(identities.arrivals(self._files, self._fingerprints))
            self._replaced = identities.replaced
            self._refuse_faults()
            arrivals = Spool(self._recipes.with_options(reader, arrivals))
            self._arrived = reader.revision(), self._exported.with_facts(arrivals) if self._exported else arrivals
        return self._arrived[1]

    def _refuse_faults(self) -> None:
        """An unreadable file in a folder is left out, unless that leaves nothing."""
        is_hopeless = len(self._faults) == len(self._files)
        if fatal := [fault for key, fault in self._faults.items() if is_hopeless or self._files[key].is_required]:
            raise OntolensError(listed(fatal, "\n  ", most=20))

    def run(self, cache: Path) -> AddReport:
        with pending_in(cache) as pending:
            while True:
                with self._database.write("add") as writer:
                    report, missing = self._write(writer, pending)
                if not missing:
                    pending.clear()
                    return report
                self._describe(missing, pending)

    def _write(self, writer: Writer, pending: Pending) -> tuple[AddReport, Jobs]:
        """Abandons the write if vectors are missing, and gives the jobs for those."""
        descriptor = self._descriptor = self._settle_descriptor(writer)
        arrivals = self._arrivals(writer)
        replaced = [image for path, some in self._replaced.items() if path not in self._faults for image in some]
        writer.remove_images(replaced)
        resolution = ground_resolution(writer, arrivals)
        if self._exported and resolution:
            resolution = self._exported.ground_resolution(writer) or resolution
        writer.set_setting("ground_resolution", resolution)
        faults, storing = self._faults, Storing(writer, pending, descriptor, resolution)
        readable = Spool(each for each in arrivals if each.record.path not in faults) if faults else arrivals
        report, has_annotations = AddReport(), self._table or self._rdf or any(self._table_options.values())
        if not has_annotations and (missing := storing.missing(readable)):  # There is nothing to rehearse.
            writer.abandon()
            return report, missing
        writer.vacate(record.id for _, record, earlier, _ in readable if earlier and earlier.path != record.path)
        missing = storing.store(track(readable, len(readable), "Storing images"), report)
        report.descriptor, report.failed, report.replaced = descriptor.name, list(self._faults.values()), len(replaced)
        report.annotations = self._annotate(writer, arrivals, is_rehearsal=bool(missing))
        report.total = writer.image_count()
        report.notes = self._notes_for(writer, report)
        if missing:
            writer.abandon()
        return report, missing

    def _annotate(self, writer: Writer, arrivals: Spool[Arrival], *, is_rehearsal: bool) -> AnnotateReport | None:
        options = self._table_options
        if self._table:
            # Unreadable files are in the collection while the table is read, so that their rows do not fail it.
            # They come after the others, since one may have the path that a moved image has just given up.
            faulty = (each for each in arrivals if each.record.path in self._faults) if self._faults else ()
            stand_ins = writer.put_images(each.record for each in faulty if not each.earlier)
            ours = BitMap(image.id for stored in self._named for image in writer.images_at(stored))
            report = import_table(writer, self._table, self._sheets, options, ours)
            writer.remove_images(stand_ins)
            return report
        if self._rdf:
            if is_rehearsal and self._exported:  # An export is checked by now, and needs the vectors.
                return None
            return place_terms(writer, self._rdf.run(writer), options)
        return place_terms(writer, AnnotateReport(), options) if any(options.values()) else None

    def _settle_descriptor(self, writer: Writer) -> Descriptor:
        """A new descriptor, or a new version of one, applies to every image in the collection."""
        refuse_given_vectors(writer)
        descriptor = self._recipes.descriptor(writer, [])
        setting = {"name": descriptor.name, "version": descriptor.version}
        if writer.setting("descriptor") != setting:
            writer.set_setting("descriptor", setting)
            everything = finding.in_collection(writer, required=True)
            arrivals = self._arrivals(writer) if everything else ()
            files, in_hand = self._files, Shelf((str(each.earlier.path), None) for each in arrivals if each.earlier)
            others = finding.Files(
                (key, file) for key, file in everything.items() if not (key in files or key in in_hand)
            )
            files.update((key, file) for key, file in everything.items() if key in files or key in others)
            self._arrived = None if others else self._arrived
            self._fingerprint(writer, others)
        return descriptor

    def _describe(self, jobs: Jobs, pending: Pending) -> None:
        results = pending.describe(self._descriptor, Spool(job for job, _ in jobs))
        if faults := {job: result for job, result in results if isinstance(result, str)}:
            self._faults |= {stored: faults[job] for job, stored in jobs if job in faults}
        self._refuse_faults()

    def _notes_for(self, reader: Reader, report: AddReport) -> list[str]:
        notes = [
            f"Descriptor: {report.descriptor}" + (f", because {self._recipes.reason}." if self._recipes.reason else ".")
        ]
        if report.added and (last := reader.last_image()) and last.chip:
            notes.append(f"Chips are named after their top left pixel, as {last.name} is.")
        if sized := self._recipes.sized_like_folder:
            notes.append(f"Gave {counted(sized, 'new image')} the pixel size of the others in the same folder.")
        sized = reader.count_with(PIXEL_SIZE) if self._descriptor.at_ground_resolution else 0
        if sized and (unknown := report.total - sized):
            notes.append(
                f"The pixel size of {counted(unknown, 'image')} is unknown, and taken to be the collection's"
                f" {reader.setting('ground_resolution'):g} m. Add them again with --pixel-size if it is not."
            )
        return notes + self._parts.notes() + self._notes


def catch_up_with_files(database: Database, cache: Path) -> tuple[list[str], list[str]]:
    """Add again if a file has changed on disk. Gives notes for the user, and why any file cannot be read."""
    with database.read() as reader:
        if not any(has_changed(database.root, image) for image in reader.first_of_each_file()):
            return [], []
    report = Addition(database, [], None, AddOptions(), {}).run(cache)
    changed = f"Described {counted(report.changed, 'image')} again, since the file had changed."
    return [changed] * bool(report.changed), report.failed
