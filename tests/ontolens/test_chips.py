"""Chips in a collection: they work as images do, and nothing said of them is lost."""

import io
import json
import os
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import rdflib
import tifffile
from helpers import refused, write
from PIL import Image
from rasterio.transform import Affine
from studies import values_of, write_votes
from surveys import GRID, NORTH, WEST, records, save_geotiff, speckle

from complexity.folds import folds
from complexity.validation import taught
from ontolens import Collection, OntolensError, files
from ontolens.grouping import group_numbers
from ontolens.storage.inferring import current_core
from ontolens.storage.records import ImageRecord
from ontolens.storage.windows import Window
from ontolens.survey import opening
from ontolens.survey.overlaps import overlapping

GEO = rdflib.Namespace("http://www.opengis.net/ont/geosparql#")
NAMES = [f"m.tif@{row},{column}" for row in (0, 40) for column in (0, 40, 80)]


@pytest.fixture
def mosaic(collection):
    """Six chips of 10 m, of which m.tif@0,40 is rock."""
    collection.add(save_geotiff("in/m.tif", speckle()), chip="10m")
    collection.edit("m@0,40", {"bottom type": "Rock"})
    return collection


def counts(report):
    return report.added, report.changed, report.moved, report.replaced, report.unchanged


def triples(collection):
    rows = collection.sparql("SELECT * { ?s ?p ?o FILTER(?p != ol:filePath) }")
    return sorted(map(tuple, rows.terms))


def geometries(collection):
    return len(collection.sparql("SELECT * { ?geometry geo:asWKT ?text }"))


def test_a_chip_is_what_a_file_of_its_pixels_would_be(collection):
    Image.fromarray(speckle()).save("scene.png")
    Image.fromarray(speckle()[40:, 80:]).save("cut.png")
    collection.add("scene.png", chip=40)
    collection.add("cut.png")
    (hit,) = collection.search("cut.png", k=1)
    assert (hit.name, hit.distance) == ("scene.png@40,80", 0)
    collection.measure()
    edges = values_of(collection, "ol:edgeIntensity")
    assert edges["cut.png"] == edges[hit.name] and len(set(edges.values())) == 6
    assert collection.picture("cut.png") == collection.picture(hit.name) != collection.picture("scene@0,0")
    collection.sheet(collection.search(hit.name), "sheet.png")
    assert Image.open(io.BytesIO(Path("sheet.png").read_bytes())).width > 1000


def test_each_page_is_cut(collection):
    tifffile.imwrite("stack.tif", np.stack([speckle(40, 80, seed) for seed in range(2)]))
    collection.add("stack.tif", chip=40)
    assert collection.names() == [f"stack.tif#{page}@0,{column}" for page in (1, 2) for column in (0, 40)]
    assert collection.remove("stack#1") == 2 and collection.add().unchanged == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chip": "10m"}, "scene.png is unknown.*--pixel-size"),
        ({"chip": "ten"}, "--chip takes metres"),
        ({"chip": 12.5}, "--chip takes metres"),
        ({"chip": 0}, "The least is 8"),
        ({"chip": "1m", "pixel_size": 0.25}, "4 pixels wide"),
        ({"chip": 100}, "120 x 80 pixels, and is too small"),
        ({"chip": 40, "overlap": 20}, "--overlap takes a share"),
        ({"overlap": 0.5}, "Give --chip too"),
    ],
)
def test_a_bad_size_is_refused(collection, options, message):
    Image.fromarray(speckle()).save("scene.png")
    with refused(collection, message):
        collection.add("scene.png", **options)


def test_names(mosaic):
    for text in ("m.tif@0,40", "M@0,40", "in/m.tif@0,40", f"{Path('in/m.tif').resolve()}@0,40"):
        assert mosaic.search(text).query == "m.tif@0,40"
    assert mosaic.names(has="name=m@0,40") == ["m.tif@0,40"]
    with pytest.raises(OntolensError, match=r"cut into 6 chips\. Name one, such as m\.tif@0,0"):
        mosaic.search("m.tif")
    with pytest.raises(OntolensError, match=r"no image in the collection\. Did you mean"):
        mosaic.search("m@0,4")
    mosaic.add(save_geotiff("other/m.tif", speckle(120, seed=1)), chip="10m")
    assert sum(name.startswith("other/m.tif@") for name in mosaic.names()) == 9
    mosaic.edit("other/m", {"site": "B"})
    assert len(mosaic.names(has="site=B")) == 9
    assert mosaic.remove("m.tif") == 6 and mosaic.remove("other/m.tif") == 9 and geometries(mosaic) == 0


def test_adding_again_changes_nothing(mosaic):
    revision = mosaic.info().revision
    for report in (mosaic.add("in/m.tif", chip="10m"), mosaic.add("in", chip=40), mosaic.add("in"), mosaic.add()):
        assert counts(report) == (0, 0, 0, 0, 6)
    assert mosaic.info().revision == revision
    assert counts(mosaic.add(descriptor="pixels")) == (0, 6, 0, 0, 0)


def test_cutting_anew_replaces_only_what_nobody_has_spoken_of(mosaic):
    assert counts(mosaic.add("in", chip="10m", overlap="50%")) == (9, 0, 0, 0, 6)
    assert counts(mosaic.add("in", chip="10m")) == (0, 0, 0, 9, 6)
    mosaic.measure()
    with refused(mosaic, "replace 1 image with annotations.*m.tif@0,40"):
        mosaic.add("in", chip="5m")
    mosaic.withdraw("edits")
    assert counts(mosaic.add("in", chip="5m")) == (24, 0, 0, 6, 0)
    assert (geometries(mosaic), values_of(mosaic, "ol:entropy")) == (48, {})
    mosaic.rate(write_votes("votes.csv", ['r,"m@0,0","m@0,20",left']), shuffles=2)
    with refused(mosaic, "replace 2 images"):
        mosaic.add("in", chip="10m")


def test_a_whole_image_gives_way_to_its_chips(collection):
    collection.add(save_geotiff("m.tif", speckle()), descriptor="texture")
    assert counts(collection.add("m.tif", chip="10m")) == (6, 0, 0, 1, 0) and collection.names() == NAMES


def test_a_removed_chip_stays_out_until_it_is_cut_again_and_gets_its_judgments_back(mosaic):
    votes = [f'r,"{left}","{right}",left' for left, right in combinations(NAMES, 2)]
    scores = mosaic.rate(write_votes("votes.csv", votes), shuffles=2).scores
    mosaic.remove("m@0,0", "m@40,0")
    assert mosaic.add().total == 4 and len(mosaic.rate().scores) == 4
    assert mosaic.add("in", chip="10m").added == 2 and mosaic.rate().scores == scores


def test_chips_are_judged_and_predicted(collection):
    contrast = np.repeat(np.linspace(0.1, 1, 16), 20)
    collection.add(save_geotiff("m.tif", (speckle(20, 320) * contrast).astype(np.uint8)), chip="5m")
    votes = [f'r,"m@0,{left}","m@0,{right}",right' for left, right in combinations(range(0, 240, 20), 2)]
    collection.rate(write_votes("votes.csv", votes), shuffles=2)
    collection.predict()
    predicted = values_of(collection, "ol:complexity")
    assert len(predicted) == 16 and predicted["m.tif@0,300"] > predicted["m.tif@0,100"] > predicted["m.tif@0,0"]


def test_a_moved_source_keeps_its_chips(mosaic):
    shutil.move("in/m.tif", "n.tif")
    assert [each.subject for each in mosaic.check().problems] == ["m.tif"]
    assert len(mosaic.add(save_geotiff("o.tif", speckle(seed=1)), chip=40).failed) == 0
    assert len(mosaic.measure().failed) == 1
    assert counts(mosaic.add("n.tif")) == (0, 0, 6, 0, 0)
    assert mosaic.names(has="bottom type=rock") == ["n.tif@0,40"] and not mosaic.check().problems


def test_a_changed_source_is_described_again_and_keeps_its_annotations(mosaic):
    mosaic.measure()
    before = values_of(mosaic, "ol:edgeIntensity")
    save_geotiff("in/m.tif", speckle(width=80, seed=1), grid=Affine.translation(1, 0) @ GRID)
    assert [each.subject for each in mosaic.check().problems] == ["m.tif"]
    assert counts(mosaic.add()) == (0, 4, 0, 2, 0) and values_of(mosaic, "ol:edgeIntensity") == {}
    assert mosaic.measure().measured == 4 and not set(values_of(mosaic, "ol:edgeIntensity").items()) & set(
        before.items()
    )
    assert values_of(mosaic, "ol:easting")["m.tif@0,40"] == WEST + 16 and geometries(mosaic) == 8
    assert mosaic.names(has="bottom type=rock") == ["m.tif@0,40"]
    save_geotiff("in/m.tif", speckle(width=160), grid=Affine.translation(-10, 0) @ GRID)
    with refused(mosaic, "1 chip with annotations.*would lie on other ground"):
        mosaic.add()
    save_geotiff("in/m.tif", speckle(width=40))
    with refused(mosaic, "replace 1 image"):
        mosaic.add()


def test_a_source_that_breaks_loses_nothing(mosaic):
    Path("in/m.tif").write_bytes(Path("in/m.tif").read_bytes()[:3000])
    save_geotiff("in/sound.tif", speckle(seed=1))
    report = mosaic.add("in", chip="10m")
    assert (report.added, report.total, len(report.failed)) == (6, 12, 1) and "m.tif cannot be read" in report.failed[0]
    assert mosaic.names(has="bottom type=rock") == ["m.tif@0,40"]


def test_a_source_is_neither_hashed_nor_opened_for_each_chip(mosaic, monkeypatch):
    hashed, original = [], files.content_hash
    monkeypatch.setattr(files, "content_hash", lambda path: hashed.append(path) or original(path))
    os.utime("in/m.tif", (1, 1))
    opened = opening._opened.cache_info().misses
    assert mosaic.measure().measured == 6 and not mosaic.check().problems
    assert (len(hashed), opening._opened.cache_info().misses - opened) == (1, 1)


def test_geosparql(mosaic):
    longitude, latitude = records(mosaic)["m.tif@40,80"].place.lonlat
    contains = "<http://www.opengis.net/def/function/geosparql/sfContains>"
    where = f"""?image geo:hasGeometry/geo:asWKT ?footprint ; geo:hasCentroid [ geo:asWKT ?centre ]
        FILTER({contains}(?footprint, "POINT({longitude + 1e-5} {latitude})"^^geo:wktLiteral))
        FILTER({contains}(?footprint, ?centre))"""
    assert mosaic.names(where=where) == ["m.tif@40,80"]
    assert mosaic.names(where="?image geo:hasGeometry ?g . ?g geo:asWKT ?text FILTER(isIRI(?g))") == NAMES
    assert mosaic.names(where="?image geo:hasGeometry ?g FILTER(isLiteral(?g))") == []
    assert not any("geo" in each.term for each in mosaic.info().properties) and not mosaic.check().problems


def test_geometry_is_not_held_in_memory(mosaic):
    with mosaic._workspace.read() as view:
        held = {*view.reader.texts(view.reader.resource_ids()).values(), *current_core(view.reader).images}
    assert len(held) > 50 and not [term for term in held if "m.tif" in term]


def test_a_users_own_coordinates_and_geometry_stay_their_own(mosaic):
    mosaic.annotate(write("t.csv", 'chip,latitude,range\n"m@0,0",1.5,far\n'))
    ours = """@prefix geo: <http://www.opengis.net/ont/geosparql#> .
        <urn:x:bay> geo:hasGeometry [ geo:asWKT "POINT(9 54)"^^geo:wktLiteral ] ."""
    mosaic.annotate(write("bay.ttl", ours))
    assert (
        mosaic.names(has=["latitude<2", "range=far"]) == ["m.tif@0,0"] and mosaic.names(has="ol:latitude>50") == NAMES
    )
    mosaic.export("e.ttl")
    with Collection("copy", create=True) as copy:
        copy.add(table="e.ttl")
        assert geometries(copy) == geometries(mosaic) == 13


def test_a_box(mosaic, monkeypatch):
    monkeypatch.setattr("ontolens.cache.view.load_graph", None)  # The columns alone must answer.
    assert mosaic.names(bbox=(WEST + 10, NORTH - 10, WEST + 99, NORTH)) == ["m.tif@0,40", "m.tif@0,80"]
    longitude, latitude = records(mosaic)["m.tif@0,40"].place.lonlat
    hits = mosaic.search("m@0,0", bbox=(longitude, latitude - 1, 10, latitude + 1), has="bottom type", explain=True)
    assert [hit.name for hit in hits] == ["m.tif@0,40"] and [each.alone for each in hits.conditions] == [1, 4, 6]
    assert "ol:easting runs from 500005 to 500025" in mosaic.search("m@0,0", bbox="0,0,999,999").notes[0]
    for box in ("1,2,3", "a,b,c,d", (1, 2, 3, np.nan), (10, 50, 8, 60), (8, 60, 10, 50)):
        with pytest.raises(OntolensError, match="--bbox takes"):
            mosaic.names(bbox=box)
    assert mosaic.remove(bbox=(WEST, NORTH - 99, WEST + 10, NORTH)) == 2


def test_the_same_numbers_in_two_zones_are_not_mixed(mosaic):
    mosaic.add(save_geotiff("east.tif", speckle(seed=1), "EPSG:32633"), chip="10m")
    box = (WEST, NORTH - 99, WEST + 99, NORTH)
    for ask in (lambda: mosaic.names(bbox=box), lambda: mosaic.search(at=(WEST + 1, NORTH - 1))):
        with pytest.raises(OntolensError, match="several coordinate systems: EPSG:32632, EPSG:32633"):
            ask()
    assert mosaic.names(bbox=box, has="crs=EPSG:32632") == mosaic.names(bbox=(8, 50, 10, 60)) == NAMES


def test_a_mosaic_across_180_degrees(collection):
    collection.add(save_geotiff("m.tif", speckle(), "EPSG:4326", Affine(2e-6, 0, 179.9999, 0, -2e-6, 0)), chip=40)
    assert collection.names(bbox=(179, -1, -179, 1)) == NAMES and len(collection.names(bbox=(-180, -1, 0, 1))) == 4
    assert collection.search(at=(179.99999, -1e-5)).query == "m.tif@0,40"
    assert np.ptp(records(collection)["m.tif@0,40"].place.footprint, axis=0) == pytest.approx([8e-5] * 2)


def test_the_command_line(cli):
    save_geotiff("m.tif", speckle(), "EPSG:32719")
    assert "Added 15 images" in cli("add", "c", "m.tif", "--chip", "10m", "--overlap", "0.5").out
    found = json.loads(cli("search", "c", "--at", f"{WEST + 14},{NORTH - 6}", "--format", "json").out)
    annotations = found["hits"][0]["annotations"]
    assert found["query"] == "m.tif@0,40" and annotations["ol:crs"] == "EPSG:32719"
    spot = f"{annotations['ol:longitude']},{annotations['ol:latitude']}"
    out = cli("search", "c", "--at", spot, "--bbox", "-70,-40,-68,-30").out
    assert f"Nearest to {found['hits'][0]['name']}, of 14 candidates" in out and "easting" not in out
    assert (
        "The nearest is m.tif@0,0, at 500005,5999995" in cli("search", "c", "--at", f"{WEST - 1},{NORTH}", status=1).err
    )
    assert "in one way" in cli("search", "c", status=1).err
    assert "Removed 15 images" in cli("remove", "c", "--bbox", "-70,-40,-68,-30", "--yes").out


def test_an_rdf_export_restores_the_chips(mosaic):
    mosaic.add(save_geotiff("in/db.tif", speckle(seed=1) / np.float32(9)), chip=20, overlap=0.25, scale="db")
    mosaic.measure()
    mosaic.rate(write_votes("votes.csv", ['r,"m@0,0","m@0,40",left', 'r,"m@0,80","m@0,40",right']), shuffles=2)
    mosaic.remove("m@0,0", "db@15,15")
    mosaic.export("e.ttl")
    graph = rdflib.Graph().parse("e.ttl")
    assert {each.datatype for each in graph.objects(None, GEO.asWKT)} == {GEO.wktLiteral}
    assert (GEO.hasGeometry, rdflib.RDF.type, rdflib.OWL.ObjectProperty) in graph
    with Collection("copy", create=True) as copy:
        copy.add(table="e.ttl")
        assert triples(copy) == triples(mosaic) and copy.outdated() == []
        assert [hit.distance for hit in copy.search("db@0,0")] == [hit.distance for hit in mosaic.search("db@0,0")]
        copy.add("in/m.tif", chip="10m")
        assert len(copy.rate().scores) == 3
    shutil.move("in", "moved")
    Path("moved/m.tif").rename("moved/renamed.tif")
    with Collection("third", create=True) as third:
        third.add("moved", table="e.ttl")
        assert third.names() == mosaic.names() and geometries(third) == geometries(mosaic)
        assert third.names(has="bottom type=rock") == ["m.tif@0,40"]
    with Collection("fourth", create=True) as fourth:
        fourth.add("moved/renamed.tif", chip="5m")
        with refused(fourth, "images that this collection lacks"):
            fourth.annotate("e.ttl")


def test_a_table_export_goes_back_in(mosaic):
    mosaic.withdraw("edits")
    mosaic.annotate(write("labels.csv", 'chip,bottom type\n"m@0,40",Rock\n'))
    mosaic.export("e.csv")
    text = Path("e.csv").read_text("utf-8-sig")
    assert "ol:longitude" in text and "geometry" not in text
    mosaic.annotate(write("e.csv", text.replace("Rock", "Sand")))
    assert mosaic.names(has="bottom type=sand") == ["m.tif@0,40"]
    assert mosaic.add(table="e.csv").unchanged == 6
    with Collection("copy", create=True) as copy:
        with refused(copy, "names chips.*--chip"):
            copy.add(table="e.csv")
        copy.add(table="e.csv", chip="10m")
        assert copy.names() == NAMES and copy.names(has="bottom type=sand") == ["m.tif@0,40"]


def test_a_table_of_sources_annotates_all_their_chips(collection):
    save_geotiff("a.tif", speckle()), save_geotiff("b.tif", speckle(40, seed=1))
    collection.add(table=write("lines.csv", "file,site\na.tif,A\nb.tif,B\n"), chip="10m")
    assert [len(collection.names(has=f"site={site}")) for site in "AB"] == [6, 3]


def test_overlaps_are_found_exactly():
    random = np.random.default_rng(0)
    windows = [Window(*random.integers(12, size=2) * 5, *random.choice([10, 15], 2)) for _ in range(80)]
    images = [ImageRecord(0, "", content_hash="ab"[n % 2], page=0, chip=each.text) for n, each in enumerate(windows)]
    masks = np.zeros((80, 70, 70), bool)
    for mask, window in zip(masks, windows, strict=True):
        mask[window.slices] = True
    expected = {(a, b) for a, b in combinations(range(80), 2) if a % 2 == b % 2 and (masks[a] & masks[b]).any()}
    assert {tuple(sorted(pair)) for pair in overlapping(images).tolist()} == expected


def test_overlapping_chips_are_held_out_together(mosaic):
    for seed in (1, 2):
        mosaic.add(save_geotiff(f"{seed}.tif", speckle(40, 80, seed)), chip=40, overlap=0.5)
    with mosaic._workspace.read() as view:
        groups, _ = group_numbers(view.reader, view.cache, view.reader.all_images())
    assert sorted(np.bincount(groups)) == [1] * 6 + [3, 3]
    mosaic.edit(mosaic.names(), {"bottom type": "Sand"})
    mosaic.edit(["m@0,0", "1.tif"], {"bottom type": "Rock"})
    assert "6 chips overlap others" in " ".join(mosaic.evaluate("bottom type").notes)


def test_one_mosaic_cut_with_overlap_can_be_learned_from_with_no_pixel_shared(collection):
    collection.add(save_geotiff("long.tif", speckle(80, 400, 1)), chip=40, overlap=0.5)
    columns = {name: int(name.rpartition(",")[2]) for name in collection.names()}
    collection.edit([name for name, column in columns.items() if column < 160], {"bottom type": "Sand"})
    collection.edit([name for name, column in columns.items() if 200 <= column < 360], {"bottom type": "Rock"})
    assert collection.evaluate("bottom type").images == collection.suggest("bottom type").examples == 16
    assert "only 16 that lie apart" in " ".join(collection.learn("bottom type").notes)

    with collection._workspace.read() as view:
        images = view.reader.all_images()
        groups, neighbours = group_numbers(view.reader, view.cache, images)
    pairs = overlapping(images)
    assert len(set(groups)) == 5
    for held in folds(groups):
        used = taught(held, neighbours)
        assert used.sum() > len(images) / 2
        assert not (held[pairs] & used[pairs[:, ::-1]]).any()
    assert collection.predict("ol:easting").folds == 5


@pytest.mark.parametrize("chip", [40, None])
def test_a_size_that_comes_with_a_folder_is_for_the_files_that_lack_one(collection, chip):
    save_geotiff("in/placed.tif", speckle())
    Image.fromarray(speckle(seed=1)).save("in/plain.png")
    np.save("in/array.npy", speckle(seed=2))
    collection.add("in", "in/array.npy", chip=chip)

    def sizes():
        return {image.path[6:]: image.pixel_size for image in records(collection).values()}

    assert "--pixel-size does not apply" in str(collection.add("in", pixel_size=0.1))
    assert sizes() == {"placed.tif": 0.25, "plain.png": 0.1, "array.npy": 0.1}
    assert "--pixel-size 0.5 holds" in str(collection.add("in/placed.tif", pixel_size=0.5))
    assert sizes()["placed.tif"] == 0.5


def test_maps_and_sheets_among_the_sources_are_not_added(mosaic):
    for suffix in ("tif", "png", "jpg"):
        mosaic.map("bottom type", f"in/map.{suffix}")
    for suffix in ("png", "jpg"):
        mosaic.sheet(mosaic.search("m@0,0"), f"in/sheet.{suffix}")
    report = mosaic.add("in", chip="10m")
    assert (counts(report), report.failed) == ((0, 0, 0, 0, 6), [])
    assert "in/map.jpg" in str(report)
    with tifffile.TiffFile("in/map.tif") as tiff:
        assert tiff.pages.first.tags["GDAL_METADATA"].astuple()[3].count(0) == 1


def test_an_export_does_not_land_on_other_ground(mosaic):
    mosaic.export("e.csv")
    mosaic.export("e.ttl")
    with Collection("other", create=True) as other:
        with refused(other, "had 40 x 40 pixels, and here has 20 x 20"):
            other.add(table="e.csv", chip="5m")
        save_geotiff("in/m.tif", speckle(), grid=Affine.translation(100, 0) @ GRID)
        with refused(other, "6 chips would lie on other ground"):
            other.add(table="e.ttl")
        save_geotiff("in/m.tif", speckle(seed=5))
        other.add(table="e.ttl")
        assert other.names(has="bottomType=Rock") == ["m.tif@0,40"]
