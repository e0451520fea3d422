"""`Collection`, the front of the Python API. The modules that it calls do the work.

All but those of a search are imported on use, so that a search starts quickly.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, Unpack, overload

from numpy.typing import ArrayLike

from ontolens import arguments
from ontolens.annotating.options import TableOptions
from ontolens.arguments import check_keywords, optional_path
from ontolens.cache.view import View
from ontolens.cluster import ClusterArgument
from ontolens.computed import DEFAULT_STUDY, outdated
from ontolens.errors import OntolensError
from ontolens.files import StrPath
from ontolens.names import Names
from ontolens.searching.asking import Asker
from ontolens.searching.conditions import Columns
from ontolens.searching.filtering import FilterOptions, bindings, selected_names
from ontolens.searching.hits import Annotations, Hits, Searches, shown_annotations
from ontolens.searching.queries import ImageArgument
from ontolens.searching.search import Images, SearchOptions, search
from ontolens.workspace import Workspace
from ontology.lexicon import did_you_mean
from ontology.sparql.engine import DEFAULT_TIMEOUT
from ontology.terms import Iri

if TYPE_CHECKING:
    import rdflib

    from complexity.dynamic_range import Scale
    from ontolens.adding.report import AddReport
    from ontolens.annotating import from_values
    from ontolens.annotating.report import AnnotateReport
    from ontolens.browsing.details import Details
    from ontolens.browsing.facets import FacetOptions, Facets
    from ontolens.browsing.listing import BrowseOptions, Listing
    from ontolens.browsing.offers import Offer
    from ontolens.checking.problems import CheckReport
    from ontolens.evaluating.correlations import Correlations
    from ontolens.evaluating.options import EvaluateOptions
    from ontolens.evaluating.results import Evaluation
    from ontolens.learning.learn import LearnReport
    from ontolens.mapping.options import MapOptions, MapReport
    from ontolens.marking.marks import Mark, QueryFile
    from ontolens.measuring.measure import MeasureReport
    from ontolens.notebook.frames import DataFrame
    from ontolens.predicting.report import PredictReport
    from ontolens.rating.options import RateOptions
    from ontolens.rating.ratings import Ratings
    from ontolens.rating.study import Study
    from ontolens.searching.sparql import Answer
    from ontolens.storage.backup import BackupReport
    from ontolens.suggesting.results import Suggestions
    from ontolens.summary import Summary
    from ontolens.term_tree import Branch


class Collection:
    """A folder that holds images' vectors and annotations. The images themselves stay where they are.

    Every call sees the latest revision, whichever process wrote it. Bad input raises
    `OntolensError` and changes nothing. With `names_only`, as on a server, text that stands for an
    image is never taken for a path; to search with a file, pass a `Path`.
    """

    def __init__(self, path: StrPath, *, create: bool = False, names_only: bool = False) -> None:
        self.path = Path(path).expanduser().resolve()
        self._workspace = Workspace(self.path, create=create, names_only=names_only)
        self._finalizer = weakref.finalize(self, self._workspace.close)

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Collection({str(self.path)!r})"

    def __len__(self) -> int:
        with self._workspace.read() as view:
            return view.reader.image_count()

    # Writing

    def add(
        self,
        *paths: StrPath | Iterable[StrPath],
        table: StrPath | None = None,
        descriptor: str = "auto",
        pixel_size: float | None = None,
        scale: Scale | None = None,
        chip: str | int | None = None,
        overlap: float | str | None = None,
        layer: str | None = None,
        cluster: ClusterArgument = None,
        **options: Unpack[TableOptions],
    ) -> AddReport:
        """Add image files and folders, or else the files that `table` names, and annotate from `table`.

        Only new and changed files are read. With neither paths nor a table, the images already in
        the collection are brought up to date. An unreadable file in a folder is left out, and is
        listed in the report's `failed`. `chip`, such as "10m" or 128 pixels, cuts each file into chips,
        which share `overlap` of their side. `layer` names an array, or an XTF's frequency.
        `cluster` is a Dask scheduler's address or a `Client`, whose workers then describe the images.
        """
        from ontolens.adding.add import Addition
        from ontolens.adding.options import AddOptions
        from ontolens.images.workers import working_on
        from ontolens.survey.chip_size import ChipSize

        check_keywords(options, TableOptions)
        files = arguments.paths(*paths)
        if paths and not files:
            raise OntolensError("Nothing to add: the list of paths is empty.")
        with self._workspace.turn(), working_on(cluster):
            how = AddOptions(descriptor, pixel_size, scale, ChipSize.parse(chip, overlap), layer)
            addition = Addition(self._workspace.database, files, optional_path(table), how, options)
            return addition.run(self._workspace.cache)

    def add_vectors(
        self,
        names: Iterable[str],
        vectors: ArrayLike,
        annotations: from_values.Columns | None = None,
        **options: Unpack[TableOptions],
    ) -> AddReport:
        """Add your own embeddings, or replace those of known names. Distances are on the vectors as given.

        `annotations` has a column for each property, with an entry for each name.
        """
        from ontolens.adding.given_vectors import add_vectors

        check_keywords(options, TableOptions)
        with self._workspace.write("add") as writer:
            return add_vectors(writer, names, vectors, annotations, options)

    def annotate(self, file: StrPath | None = None, **options: Unpack[TableOptions]) -> AnnotateReport:
        """Import a table or an RDF file. It replaces whatever the same file said before."""
        from ontolens.annotating.annotate import annotate

        check_keywords(options, TableOptions)
        with self._workspace.write("annotate") as writer:
            return annotate(writer, optional_path(file), options)

    def edit(self, images: StrPath | Iterable[StrPath], values: Mapping[str, object]) -> None:
        """Set properties of images to a value, a list of values or None. An edit holds against any file."""
        from ontolens.annotating import from_values

        with self._workspace.write("edit") as writer:
            from_values.edit(writer, Names(writer, writer.base).all_images(arguments.texts(images)), values)

    def remove(self, *images: StrPath | Iterable[StrPath], **filters: Unpack[FilterOptions]) -> int:
        """Remove the named images, or those that pass a filter, but not their files. Gives the number removed."""
        from ontolens import removing

        check_keywords(filters, FilterOptions)
        with self._workspace.write("remove") as writer:
            names = arguments.texts(*images) if images else None
            return removing.remove(writer, View(writer, self._workspace.cache), self._workspace.engine, names, filters)

    def withdraw(self, source: StrPath) -> int:
        """Take back all that a source in `info` said, such as a file or "edits". Gives the number of values."""
        from ontolens import removing

        with self._workspace.write("remove") as writer:
            return removing.withdraw(writer, os.fspath(source))

    # Complexity

    def measure(
        self,
        *,
        edge_kernel: float | None = None,
        lacunarity_window: float | None = None,
        cluster: ClusterArgument = None,
    ) -> MeasureReport:
        """Compute the seven metrics, and those plugged in, of new and changed images.

        The widths are in metres, and are remembered. `cluster` is as for `add`.
        """
        from ontolens.images.workers import working_on
        from ontolens.measuring.measure import measure

        with self._workspace.turn(), working_on(cluster):
            return measure(self._workspace, edge_kernel, lacunarity_window)

    def rate(
        self,
        *judgments: StrPath | Iterable[StrPath],
        study: str | None = None,
        report: StrPath | None = None,
        figures: StrPath | None = None,
        by: str | None = None,
        **options: Unpack[RateOptions],
    ) -> Ratings:
        """Import judgments files, if any, and score all of the study's judgments.

        `report` is an HTML file to write, and `figures` a folder for its figures and tables. `by` is
        the property that groups the box plot. Predictions that stood on the old scores are made again.
        """
        from ontolens.rating.run import Outputs, rate_workspace

        outputs = Outputs(optional_path(report), optional_path(figures))
        return rate_workspace(self._workspace, arguments.paths(*judgments), study, outputs, by, options)

    def ratings(
        self,
        study: str = DEFAULT_STUDY,
        *,
        min_consistency: float | None = None,
        report: StrPath | IO[bytes] | None = None,
        by: str | None = None,
    ) -> Ratings:
        """Score a study's judgments as they stand now, with the settings of its last `rate`, and store nothing."""
        from ontolens.rating.options import study_name
        from ontolens.reports.current_ratings import current_ratings
        from ontolens.reports.destinations import destination

        with self._workspace.read() as view:
            return current_ratings(view, study_name(study), min_consistency, destination(report), by)

    def predict(
        self, from_: str | None = None, *, study: str | None = None, group: str | Sequence[str] | None = None
    ) -> PredictReport:
        """Estimate every image's complexity from a study's judgments, or else the numeric property `from_`.

        Images that share a value of a `group` property are held out together when the accuracy is tested.
        """
        from ontolens.predicting.predict import predict

        with self._workspace.turn():
            return predict(self._workspace, from_, study, ",".join(arguments.texts(group or ())) or None)

    def study(self, name: str = DEFAULT_STUDY) -> Study:
        """For collecting judgments a pair at a time."""
        from ontolens.rating.study import Study

        return Study(self._workspace, name)

    def studies(self) -> list[str]:
        """The names of those that were set up, or that have judgments."""
        from ontolens.rating.study import study_names

        with self._workspace.read() as view:
            return study_names(view.reader)

    def outdated(self) -> list[str]:
        """The metrics, scores and predictions that later changes left incomplete, and how to mend each."""
        with self._workspace.read() as view:
            return outdated(view.reader)

    # Evaluating and learning

    def mark(
        self,
        query: StrPath,
        image: StrPath,
        relevant: bool | None,
        *,
        where: str | None = None,
        pixel_size: float | None = None,
    ) -> None:
        """Mark a hit as relevant or irrelevant to a query, or with None clear its mark, for `evaluate(marks=True)`.

        A query from outside is copied into the collection while it has a mark. `where` and `pixel_size`
        are those of the search. The last ones given are kept with the query, and Model 2 uses that filter.
        """
        from ontolens.marking.marks import mark

        with self._workspace.turn(), self._workspace.database.append() as reader:
            mark(reader, query, image, relevant, where, pixel_size)

    def marks(self, query: StrPath) -> dict[str, bool]:
        """Whether each marked image is relevant to the query, by name."""
        from ontolens.marking.marks import marks_of

        with self._workspace.read() as view:
            return marks_of(view.reader, query)

    def all_marks(self) -> list[Mark]:
        from ontolens.marking.marks import all_marks

        with self._workspace.read() as view:
            return all_marks(view.reader)

    def query_file(self, content_hash: str) -> QueryFile | None:
        """The copy of an outside query that has marks, by the first 32 digits of its SHA-256."""
        from ontolens.marking.marks import query_file

        with self._workspace.read() as view:
            return query_file(view.reader, content_hash)

    def evaluate(self, relevant: Columns = None, **options: Unpack[EvaluateOptions]) -> Evaluation:
        """Measure search with no filter (Model 1), with `filter_by` (Model 2), and with `learn` (Model 3).

        An image is relevant to a query if they share a value of every `relevant` property, or with `marks`, if
        it is marked so. Images that share a value of `group`, such as a specimen's, are never each other's hits.
        `queries` is a table of query images, `compare` names other descriptors, and `k` (10) is the cut-off.
        `report` is an HTML file to write, and `figures` a folder for its figures and tables. A filter, as for
        `search`, picks the images that take part. Nothing is stored.
        """
        from ontolens.evaluating.evaluate import evaluate
        from ontolens.evaluating.options import EvaluateOptions

        check_keywords(options, EvaluateOptions)
        with self._workspace.read() as view:
            return evaluate(view, self._workspace.engine, relevant, options)

    def correlate(
        self,
        score: str | None = None,
        metrics: Columns = None,
        *,
        group: Columns = None,
        **filters: Unpack[FilterOptions],
    ) -> Correlations:
        """Which metric tracks a score: Elo, or else a numeric column. By default, all of `measure`'s are tried.

        Images that share a value of a `group` property are resampled together for the intervals.
        """
        from ontolens.evaluating.correlating import correlate

        check_keywords(filters, FilterOptions)
        with self._workspace.read() as view:
            return correlate(view, self._workspace.engine, score, metrics, group, filters)

    def learn(self, by: str | Sequence[str], *, group: Columns = None) -> LearnReport:
        """Fit the distance that `search` uses, so that images that share the `by` properties come out close.

        Images that share a value of a `group` property are held out together when the gain is tested.
        """
        from ontolens.learning.learn import learn

        with self._workspace.turn():
            return learn(self._workspace, by, group)

    def unlearn(self) -> bool:
        """Go back to the plain distance. Gives whether there was a learned one."""
        from ontolens.learning.learn import unlearn

        return unlearn(self._workspace)

    def suggest(
        self,
        prop: str,
        images: ImageArgument | Sequence[ImageArgument] | None = None,
        *,
        group: Columns = None,
        accept: float | None = None,
        pixel_size: float | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Suggestions:
        """Propose a value for these images, or for all that lack one, from the annotated images that pass the filter.

        Nothing is stored, except the suggestions whose confidence is at least `accept`.
        """
        from ontolens.suggesting.suggest import Request, suggest

        check_keywords(filters, FilterOptions)
        named = [images] if isinstance(images, str) or not isinstance(images, Sequence | None) else images
        with self._workspace.turn():
            return suggest(self._workspace, Request(prop, named, group, accept, pixel_size, filters))

    # Reading

    @overload
    def search(self, image: ImageArgument, **options: Unpack[SearchOptions]) -> Hits: ...

    @overload
    def search(self, image: Images = None, **options: Unpack[SearchOptions]) -> Hits | Searches: ...

    def search(self, image: Images = None, **options: Unpack[SearchOptions]) -> Hits | Searches:
        """The `k` (10) images nearest to a name, a path, a PIL image or a `vector`, among those that pass the filter.

        The filter is `has`, as in ["view=dorsal", "depth>30"] or {"site": ["A", "B"]}; `where`, a SPARQL pattern over
        ?image, with `bind` for its variables; and `bbox`, as west, south, east and north.
        A list of images or a matrix of vectors gives a list of results, or with `combine` one
        result, ranked by the distance to the nearest query. `pixel_size` is that of outside images.
        `at` starts from the image that covers a spot: longitude and latitude, or its source's own x and y.
        `plain` passes over a learned distance. `explain` fills the result's `conditions` and each hit's `why`.
        `approximate` is quicker in a large collection, and may miss a neighbour. So is leaving out `annotations`.
        `cluster`, a Dask scheduler's address or a `Client`, has its workers hold the vectors and rank them.
        """
        check_keywords(options, SearchOptions)
        return search(self._workspace, image, options)

    def sheet(self, results: Hits | Sequence[Hits], file: StrPath) -> None:
        """Draw one or several results as a captioned picture: PNG, JPEG or PDF."""
        from ontolens.searching.sheet import save_sheet

        with self._workspace.read() as view:
            save_sheet(view, [results] if isinstance(results, Hits) else results, Path(file).expanduser())

    def map(
        self, prop: str | None, file: StrPath, *, like: ImageArgument | None = None, **options: Unpack[MapOptions]
    ) -> MapReport:
        """Draw a property, or with None the distance to `like`, over a source that is cut into chips.

        The file's extension chooses a picture, a GeoTIFF or GeoJSON. Chips that fail the filter are not assessed.
        """
        from ontolens.mapping.map import make_map
        from ontolens.mapping.options import MapOptions

        check_keywords(options, MapOptions)
        with self._workspace.read() as view:
            return make_map(view, self._workspace.engine, prop, like, Path(file).expanduser(), options)

    def names(self, **filters: Unpack[FilterOptions]) -> list[str]:
        """The names of the images that pass the filter, or of all, sorted."""
        check_keywords(filters, FilterOptions)
        with self._workspace.read() as view:
            return sorted(selected_names(view, self._workspace.engine, filters).values())

    def browse(self, **options: Unpack[BrowseOptions]) -> Listing:
        """A stretch of the images that pass the filter, in the order of adding or by a numeric property."""
        from ontolens.browsing.listing import BrowseOptions, browse

        check_keywords(options, BrowseOptions)
        with self._workspace.read() as view:
            return browse(view, self._workspace.engine, options)

    def to_dataframe(self, **filters: Unpack[FilterOptions]) -> DataFrame:
        """A row for each image that passes the filter, or for all, with its name, annotations, metrics and scores."""
        check_keywords(filters, FilterOptions)
        return self.browse(limit=None, **filters).to_dataframe()

    def facets(self, **options: Unpack[FacetOptions]) -> Facets:
        """What the images can be narrowed by, with counts, and the SPARQL that the chosen values make."""
        from ontolens.browsing.facets import FacetOptions, facets

        check_keywords(options, FacetOptions)
        with self._workspace.read() as view:
            return facets(view, self._workspace.engine, options)

    def details(self, image: StrPath) -> Details:
        """All that is known of an image, with the source of each value."""
        from ontolens.browsing.details import details

        with self._workspace.read() as view:
            return details(view, os.fspath(image))

    def offers(self) -> list[Offer]:
        """For a form: the properties that `edit` can set, and the values that each has or could have."""
        from ontolens.browsing.offers import offers

        with self._workspace.read() as view:
            return offers(view)

    def picture(self, image: StrPath, *, side: int = 256) -> bytes:
        """A PNG of an image or of an outside file, stretched for display: a thumbnail, or no larger than `side`."""
        from ontolens.images.thumbnails import png

        with self._workspace.read() as view:
            return png(view, image, side)

    def annotations(self, image: StrPath, *, inferred: bool = False) -> Annotations:
        """What is asserted of an image, or else what is only inferred."""
        with self._workspace.read() as view:
            record = Names(view.reader, view.reader.base).image(os.fspath(image))
            return shown_annotations(view.reader.annotations([record.id], inferred=inferred)[record.id], view.lexicon)

    def term(self, words: str) -> Iri:
        """The term with this label or prefixed name, for use in `bind`."""
        with self._workspace.read() as view:
            if (term := view.lexicon.term_called(words, None, ())) is None:
                raise OntolensError(f"No term is called {words!r}.{did_you_mean(words, view.lexicon.labels_for(None))}")
            return Iri(term[1:-1])

    def sparql(
        self,
        query: str,
        *,
        bind: Mapping[str, object] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        base: str | None = None,
    ) -> Answer:
        """Run a SELECT, ASK, CONSTRUCT or DESCRIBE over everything asserted and inferred.

        `base` is the IRI that relative ones are resolved against.
        """
        from ontolens.searching.sparql import run_query

        with self._workspace.read() as view:
            return run_query(Asker(view, self._workspace.engine, bindings(bind), timeout), query, base)

    def interrupt(self) -> None:
        """From another thread, stop the SPARQL query that is running. Its call raises `OntolensError`."""
        self._workspace.engine.interrupt()

    def info(self) -> Summary:
        from ontolens.summary import summarise

        with self._workspace.read() as view:
            return summarise(view)

    def terms(self, under: str | None = None) -> list[Branch]:
        """The hierarchy of all known terms, or of those under one, with the number of images under each."""
        from ontolens.summary import known_terms

        with self._workspace.read() as view:
            return known_terms(view, under)

    def check(self, *, reasoner: bool = False, timeout: float = 300) -> CheckReport:
        """Find contradictions, values out of range, unknown terms and missing files. `reasoner` adds HermiT."""
        from ontolens.checking.check import check

        with self._workspace.read() as view:
            return check(view, reasoner, timeout)

    def export(self, file: StrPath, *, inferred: bool = False) -> None:
        """Write a table with one row for each image, or the whole collection as RDF, by the file's extension."""
        from ontolens import exporting

        with self._workspace.read() as view:
            exporting.export(view, Path(file).expanduser(), inferred)

    def graph(self, *, inferred: bool = False) -> rdflib.Graph:
        """A copy of what an RDF export would hold."""
        from ontolens import exporting

        with self._workspace.read() as view:
            return exporting.graph(view, inferred)

    def backup(self, folder: StrPath) -> BackupReport:
        """Copy the collection, but not its image files, into a folder that holds none yet. Others may go on writing."""
        from ontolens.storage.backup import back_up

        with self._workspace.turn():
            return back_up(self._workspace.database, Path(folder).expanduser().resolve())

    def export_judgments(self, file: StrPath, study: str = DEFAULT_STUDY) -> None:
        """Write a study's raw judgments as a table, which `rate` reads back."""
        from ontolens import exporting
        from ontolens.rating.options import study_name

        with self._workspace.read() as view:
            exporting.export_judgments(view, Path(file).expanduser(), study_name(study))
