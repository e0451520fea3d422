"""Every command as the API, the command line and the web app take it, and the simulated files that it works on."""

import csv
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import httpx
import numpy as np
from simulated import PARENTS, SITES, Survey

from ontolens import Collection
from ontology.namespaces import IMAGES, OL, OWN

EVALUATED_QUERIES = 1000  # As many as the web app takes at 100,000 images.
_BY_LABEL = "?image ol:site ?site . ?site rdfs:label ?label FILTER(STRENDS(?label, '{}'))"
_BY_SITE = "SELECT ?site (AVG(?depth) AS ?mean) { ?image ol:site ?site ; :depth ?depth } GROUP BY ?site"

Stage = Literal["empty", "vectors", "annotated", "rated"]


class Inputs:
    """For one size: a table of thirteen properties, two judgments an image, and a collection at each stage."""

    def __init__(self, folder: Path, size: int, dimension: int) -> None:
        self.folder, self.survey = folder, Survey(size, dimension)
        self.random, self.properties = self.survey.random, self.survey.twelve_properties()
        self.table, self.judgments = folder / "table.csv", folder / "judgments.csv"
        self.survey.write_judgments(self.judgments, 2 * size)
        # Twenty classes that show in the vectors, and that a tenth of the images lack.
        classes = self.survey.vectors[:, :20].argmax(axis=1)
        self._habitats = ["" if n % 10 == 9 else f"habitat {each}" for n, each in enumerate(classes)]
        self.write_table()

    def write_table(self, corrected: Mapping[str, Sequence[object]] | None = None) -> None:
        columns = {"image": self.survey.names, **self.properties, "habitat": self._habitats, **(corrected or {})}
        with self.table.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])

    def correct_table(self) -> None:
        """One row in a hundred gets a new depth."""
        depths = np.array(self.survey.depths)
        depths[::100] = self.random.uniform(0, 100, len(depths[::100])).round(3)
        self.write_table({"depth": depths})

    @cached_property
    def turtle(self) -> Path:
        """Three values for each image."""
        rows = zip(self.survey.names, self.survey.sites, self.survey.types, self.survey.depths, strict=True)
        lines = (
            f"<{IMAGES}{name}> ol:site :{site} ; ol:bottomType ol:{kind} ; :depth {depth} .\n"
            for name, site, kind, depth in rows
        )
        file = self.folder / "annotations.ttl"
        file.write_text(f"@prefix ol: <{OL}> . @prefix : <{OWN}> .\n{''.join(lines)}", encoding="utf-8")
        return file

    @cached_property
    def exported(self) -> Path:
        with Collection(self.stage("rated")) as collection:
            collection.export(file := self.folder / "exported.ttl")
        return file

    def stage(self, stage: Stage) -> Path:
        """A collection that nothing may change. Each stage is made from the one before."""
        steps: dict[Stage, tuple[Stage | None, Callable[[Collection], object]]] = {
            "empty": (None, len),
            "vectors": ("empty", lambda collection: collection.add_vectors(self.survey.names, self.survey.vectors)),
            "annotated": ("vectors", lambda collection: collection.annotate(self.table)),
            "rated": ("annotated", lambda collection: collection.rate(self.judgments)),
        }
        earlier, step = steps[stage]
        if not (folder := self.folder / stage).exists():
            if earlier:
                shutil.copytree(self.stage(earlier), folder)
            self.write_table()
            with Collection(folder, create=True) as collection:
                step(collection)
        return folder

    def name(self) -> str:
        return self.survey.names[self.random.integers(len(self.survey.names))]

    def names(self, count: int) -> list[str]:
        return [self.survey.names[row] for row in self.random.choice(len(self.survey.names), count, replace=False)]

    def site(self) -> str:
        return self.survey.sites[self.random.integers(min(SITES, len(self.survey.sites)))]

    def kind(self) -> str:
        return str(self.random.choice(sorted(set(PARENTS.values()))))

    def unplanned(self) -> str:
        """A filter that passes a tenth, and that the planner hands to Oxigraph."""
        return _BY_LABEL.format(self.site()[-1])


class Command(NamedTuple):
    label: str
    stage: Stage
    api: Callable[[Collection], object] | None
    cli: Callable[[Path], list[object]] | None = None
    """The arguments, given the collection's folder."""
    web: Callable[[httpx.Client], httpx.Response] | None = None
    is_warm: bool = False
    """Whether it is timed several times after one run that fills the cache, or else once with an empty cache."""
    before: Callable[[Collection], object] = lambda _: None
    """Not timed."""


def _get(path: str, parameters: Callable[[], dict[str, Any]] = dict) -> Callable[[httpx.Client], httpx.Response]:
    return lambda client: client.get(path, params=parameters())


def commands(given: Inputs) -> list[Command]:
    return [*_writing(given), *_searching(given), *_analysing(given), *_inspecting(given)]


def _writing(given: Inputs) -> list[Command]:
    survey = given.survey

    def annotate(label: str, stage: Stage, file: Callable[[], Path], prepare: Callable[[], object]) -> Command:
        return Command(
            label,
            stage,
            lambda collection: collection.annotate(file()),
            lambda folder: ["annotate", folder, file()],
            before=lambda _: prepare(),
        )

    return [
        Command("add_vectors", "empty", lambda collection: collection.add_vectors(survey.names, survey.vectors)),
        Command(
            "add_vectors, 12 properties",
            "empty",
            lambda collection: collection.add_vectors(survey.names, survey.vectors, given.properties),
        ),
        annotate("annotate, first table", "vectors", lambda: given.table, given.write_table),
        annotate("annotate, same table", "annotated", lambda: given.table, given.write_table),
        annotate("annotate, corrected table", "annotated", lambda: given.table, given.correct_table),
        annotate("annotate, RDF", "vectors", lambda: given.turtle, lambda: given.turtle),
        annotate("annotate, an export", "vectors", lambda: given.exported, lambda: given.exported),
        Command(
            "edit",
            "annotated",
            lambda collection: collection.edit(given.name(), {"site": given.site()}),
            web=lambda client: client.patch(
                "/api/annotations", json={"images": [given.name()], "values": {"site": [given.site()]}}
            ),
            is_warm=True,
        ),
        Command(
            "remove, a tenth",
            "annotated",
            lambda collection: collection.remove(has="depth<10"),
            lambda folder: ["remove", folder, "--has", "depth<10", "--yes"],
        ),
    ]


def _searching(given: Inputs) -> list[Command]:
    search = Command(
        "search",
        "annotated",
        lambda collection: collection.search(given.name(), has=f"bottom type={given.kind()}"),
        lambda folder: ["search", folder, given.name(), "--has", f"bottom type={given.kind()}"],
        _get("/api/search", lambda: {"like": given.name(), "pick": f"ol:bottomType=ol:{given.kind()}"}),
        is_warm=True,
    )
    by_oxigraph = Command(
        "search, by Oxigraph",
        "annotated",
        lambda collection: collection.search(given.name(), where=given.unplanned()),
        lambda folder: ["search", folder, given.name(), "--where", given.unplanned()],
        _get("/api/search", lambda: {"like": given.name(), "where": given.unplanned()}),
        is_warm=True,
    )
    facets = Command("facets", "annotated", Collection.facets, web=_get("/api/facets"), is_warm=True)

    def write(collection: Collection) -> None:
        collection.edit(given.name(), {"bottom type": str(given.random.choice(list(PARENTS))), "site": given.site()})

    return [
        search,
        search._replace(label="search, empty cache", is_warm=False),
        search._replace(label="search, after a write", before=write),
        Command(
            "search, batch of 100",
            "annotated",
            lambda collection: collection.search(given.names(100), has=f"bottom type={given.kind()}"),
            lambda folder: ["search", folder, *given.names(100), "--has", f"bottom type={given.kind()}"],
            is_warm=True,
        ),
        by_oxigraph,
        by_oxigraph._replace(label="search, by Oxigraph, empty cache", is_warm=False),
        Command(
            "sparql, a mean by site",
            "annotated",
            lambda collection: collection.sparql(_BY_SITE),
            lambda folder: ["sparql", folder, _BY_SITE],
            _get("/sparql", lambda: {"query": _BY_SITE}),
            is_warm=True,
        ),
        facets,
        facets._replace(label="facets, empty cache", is_warm=False),
    ]


def _analysing(given: Inputs) -> list[Command]:
    return [
        Command(
            f"evaluate, up to {EVALUATED_QUERIES:,} queries",
            "annotated",
            lambda collection: collection.evaluate("habitat", filter_by="bottom type", sample=EVALUATED_QUERIES),
            lambda folder: [
                *("evaluate", folder, "--relevant", "habitat", "--filter-by", "bottom type"),
                *("--sample", EVALUATED_QUERIES),
            ],
            _get("/api/evaluation", lambda: {"relevant": "habitat", "filter_by": "bottom type"}),
        ),
        Command(
            "learn",
            "annotated",
            lambda collection: collection.learn("habitat"),
            lambda folder: ["learn", folder, "--by", "habitat"],
        ),
        Command(
            "suggest, all that lack a value",
            "annotated",
            lambda collection: collection.suggest("habitat"),
            lambda folder: ["suggest", folder, "habitat"],
        ),
        Command(
            "suggest, one more image",
            "annotated",
            lambda collection: collection.suggest("habitat", given.name()),
            lambda folder: ["suggest", folder, "habitat", given.name()],
            _get("/api/suggestion", lambda: {"property": "habitat", "like": given.name()}),
            is_warm=True,
        ),
        Command(
            "rate, a new file",
            "annotated",
            lambda collection: collection.rate(given.judgments),
            lambda folder: ["rate", folder, "--judgments", given.judgments],
        ),
        Command("rate, again", "rated", Collection.rate, lambda folder: ["rate", folder], _get("/api/ratings")),
        Command("predict", "rated", Collection.predict, lambda folder: ["predict", folder]),
    ]


def _inspecting(given: Inputs) -> list[Command]:
    table, turtle = given.folder / "out.csv", given.folder / "out.ttl"
    return [
        Command(
            "export, table",
            "annotated",
            lambda collection: collection.export(table),
            lambda folder: ["export", folder, table],
            _get("/api/images.csv"),
        ),
        Command(
            "export, Turtle",
            "rated",
            lambda collection: collection.export(turtle),
            lambda folder: ["export", folder, turtle],
        ),
        Command("info", "annotated", Collection.info, lambda folder: ["info", folder]),
        Command("terms", "annotated", Collection.terms, lambda folder: ["terms", folder]),
        Command("check", "annotated", Collection.check, lambda folder: ["check", folder]),
        Command("--help", "empty", None, lambda _: ["--help"], is_warm=True),
    ]
