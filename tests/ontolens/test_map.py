"""Maps, on simulated sources. Chips of 10 m have 40 pixels."""

import errno
import io
import json
import shutil
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from helpers import refused
from PIL import Image
from rasterio.features import rasterize
from rasterio.transform import Affine
from rasterio.warp import transform, transform_geom
from surveys import GRID, NORTH, TARGET, UTM, WEST, on_ground, records, save_geotiff, save_xtf, speckle

from ontolens import Collection, OntolensError
from ontolens.mapping import picture
from ontolens.mapping.patchwork import Patchwork
from ontolens.mapping.themes import Theme

TURNED = Affine.translation(WEST, NORTH) @ Affine.rotation(30) @ Affine.scale(0.25, -0.25)


@pytest.fixture
def figures(monkeypatch):
    """Those that are drawn. A low resolution saves time."""
    drawn, draw = [], picture.drawn
    monkeypatch.setattr(picture, "_DPI", 60)
    monkeypatch.setattr(picture, "drawn", lambda *arguments: drawn.append(draw(*arguments)) or drawn[-1])
    return drawn


def cut(collection, path, chip=40, **options):
    """Each chip's depth is its number."""
    known = set(records(collection))
    collection.add(path, chip=chip, descriptor="pixels", **options)
    chips = {name: record.window for name, record in records(collection).items() if name not in known}
    Path("depths.csv").write_text("name,depth\n" + "".join(f'"{name}",{n}\n' for n, name in enumerate(chips)))
    collection.annotate(shutil.move("depths.csv", f"depths-{len(known)}.csv"))
    return chips


@pytest.fixture
def mosaic(collection):
    values = speckle(90, 120)
    values[:50, :30] = 0
    return cut(collection, save_geotiff("mosaic.tif", values, nodata=0), overlap=0.5)


def band(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1)


def features(path):
    return json.loads(Path(path).read_text("utf-8"))["features"]


def words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def colour_at(figure, x, y):
    """In the figure as it is drawn."""
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=figure.dpi)
    image = Image.open(content).convert("RGB")
    across, up = figure.axes[0].transData.transform((x, y))
    return np.array(image.getpixel((int(across), int(image.height - up))))


def viridis(share):
    return pytest.approx(np.array(picture.matplotlib.colormaps["viridis"](float(share), bytes=True)[:3]), abs=3)


def test_a_geotiff_has_the_sources_grid_and_the_mean_of_the_chips_that_pass(collection, mosaic):
    report = collection.map("depth", "map.tif", has="depth<9")
    assert (report.assessed, report.chips, report.crs) == (9, len(mosaic), UTM)
    stack = np.ma.masked_all((9, 90, 120))
    for depth, window in enumerate(list(mosaic.values())[:9]):
        stack[depth][window.slices] = depth
    expected = np.where(band("mosaic.tif") == 0, np.nan, stack.mean(axis=0).filled(np.nan))
    with rasterio.open("map.tif") as made:
        assert (made.crs, made.transform, made.descriptions) == (UTM, GRID, ("depth",))
        assert np.isnan(made.nodata) and "their mean" in made.tags()["DESCRIPTION"]
        np.testing.assert_allclose(made.read(1), expected, rtol=1e-6)
    assert 0.2 < np.isnan(expected).mean() < 0.8


@pytest.mark.parametrize(
    ("crs", "grid"),
    [
        (UTM, TURNED),
        (UTM, Affine(0.25, 0, WEST, 0, 0.25, NORTH)),
        ("EPSG:4326", Affine(5e-6, 0, 10, 0, -2.5e-6, 60)),
        ("EPSG:2263", Affine(1, 0, 1e6, 0, -1, 2e5)),
        ("+proj=laea +lat_0=54 +lon_0=9 +ellps=GRS80", Affine(0.25, 0, 0, 0, -0.25, 0)),
    ],
    ids=["turned", "south up", "degrees", "feet", "no EPSG code"],
)
def test_all_three_formats_line_up_with_the_source(collection, figures, crs, grid):
    chips = cut(collection, save_geotiff("mosaic.tif", speckle(), crs, grid))
    for file in ("map.tif", "map.geojson", "map.png"):
        collection.map("depth", file, opacity=1)
    with rasterio.open("map.tif") as made, rasterio.open("mosaic.tif") as source:
        assert (made.crs, made.shape) == (source.crs, source.shape) and made.transform.almost_equals(grid, 1e-12)
    found = features("map.geojson")
    shapes = [(transform_geom("EPSG:4326", crs, each["geometry"]), each["properties"]["value"]) for each in found]
    assert np.array_equal(rasterize(shapes, (80, 120), -1, transform=grid), band("map.tif"))
    for each in found:
        (ring,) = np.array(each["geometry"]["coordinates"])
        x, y = (ring - ring[0]).T
        assert (ring[0] == ring[-1]).all() and x[:-1] @ y[1:] > x[1:] @ y[:-1]  # Closed and counter-clockwise.

    (figure,) = figures
    for depth in (0, 2, 4):
        row, column, *_ = list(chips.values())[depth]
        assert colour_at(figure, *grid @ (column + 35, row + 5)) == viridis(depth / 5)
    (bar,) = figure.axes[0].artists
    (x, y), length = grid @ (60, 40), bar.size_bar.get_children()[0].get_width()
    (lon,), (lat,) = transform(crs, "EPSG:4326", [x], [y])
    east, north = transform(crs, f"+proj=aeqd +lat_0={lat} +lon_0={lon} +datum=WGS84", [x + length], [y])
    assert np.hypot(east, north) == pytest.approx(float(bar.txt_label.get_text().removesuffix(" m")), rel=0.01)


def test_geojson_keeps_gaps_and_is_cut_at_the_antimeridian(collection):
    (x,), (y,) = transform("EPSG:4326", "EPSG:32760", [180], [-17])
    cut(collection, save_geotiff("fiji.tif", speckle(40), "EPSG:32760", Affine(0.25, 0, x - 15, 0, -0.25, y)))
    collection.map("depth", "map.geojson", has="depth>0")
    found = features("map.geojson")
    assert [(each["properties"]["value"], each["properties"]["assessed"]) for each in found] == [
        (None, False),
        (1, True),
        (2, True),
    ]
    assert [each["geometry"]["type"] for each in found] == ["Polygon", "MultiPolygon", "Polygon"]
    for (ring,) in found[1]["geometry"]["coordinates"]:
        longitudes = np.array(ring)[:, 0]
        assert np.abs(longitudes).max() == 180 and np.ptp(longitudes) < 1e-4 and ring[0] == ring[-1]


def test_classes_are_the_narrowest_and_go_by_majority(collection, figures):
    first, second, third, fourth, fifth = cut(collection, save_geotiff("strip.tif", speckle(40)), overlap=0.5)
    collection.edit([first, second], {"bottom type": "Fine ripples"})
    collection.edit(third, {"bottom type": ["Coral", "Rock"]})
    classes = ["Fine ripples", "Coral; Rock", "Tie between classes"]
    assert collection.map("bottom type", "map.tif").classes == classes
    with rasterio.open("map.tif") as made:
        assert made.read(1)[0, ::20].tolist() == [1, 1, 3, 2, 0, 0] and made.nodata == 0
        assert made.tags(1) == {f"CLASS_{code}": name for code, name in enumerate(classes, 1)}
        assert made.colormap(1)[1] == (0, 114, 178, 255)
    collection.map("bottom type", "map.png", opacity=1)
    assert [text.get_text() for text in figures[0].axes[0].get_legend().texts] == [*classes, "Not assessed"]
    assert colour_at(figures[0], WEST + 2, NORTH - 5).tolist() == [0, 114, 178]
    assert np.ptp(colour_at(figures[0], WEST + 28, NORTH - 5)) == 0
    assert collection.map("depth", "map.geojson", classes=True, has="depth<2").classes == ["0", "1"]
    collection.edit([fourth, fifth], {"depth": [1, 4]})
    collection.map("depth", "map.geojson")
    assert features("map.geojson")[-1]["properties"]["value"] == 2.5


def test_accepted_suggestions_are_counted(collection):
    values = speckle(80, 320) // 4
    values[40:] += 150
    names = list(cut(collection, save_geotiff("mosaic.tif", values)))
    collection.edit(names[1:8], {"bottom type": "Sand"})
    collection.edit(names[8:], {"bottom type": "Rock"})
    collection.suggest("bottom type", accept=0.01)
    report = collection.map("bottom type", "map.geojson")
    assert report.assessed == 16 and "Chips whose value is an accepted suggestion: 1." in report.notes


def test_a_majority_beats_a_tie_and_classes_are_limited():
    windows = np.array([[0, 0, 4, 4]] * 4)
    assert Patchwork(windows, Theme("", np.array([0.0, 1, 2, 2]), False, [], list("abc"))).at(1, 1) == 2
    with pytest.raises(OntolensError, match="255 classes"):
        Patchwork(windows, Theme("", np.zeros(4), False, [], ["a"] * 255))


def test_distances_are_those_of_a_search(collection, mosaic, figures, cli):
    query = list(mosaic)[4]
    cli("map", collection.path, "--like", query, "map.geojson")
    expected = {query: 0} | {hit.name: hit.distance for hit in collection.search(query, k=99)}
    assert {each["properties"]["name"]: each["properties"]["value"] for each in features("map.geojson")} == expected
    collection.map(None, "map.svg", like=query)
    assert f"Distance to {query}" in words("map.svg") and "Query" in words("map.svg")
    assert figures[0].axes[0].patches[-1].get_xy()[0].tolist() == list(GRID @ mosaic[query][1::-1])
    Image.fromarray(band("mosaic.tif")[40:80, 80:]).save("outside.png")
    collection.map(None, "map.tif", like="outside.png")
    assert band("map.tif")[79, 119] < np.nanmin(band("map.tif")[:40])
    with refused(collection, "is one of the images"):
        collection.map(None, "outside.png", like="outside.png")


def test_simulated_data_says_so_and_users_text_stays_text(collection, mosaic, figures, cli):
    collection.map("depth", "map.svg")
    assert "Simulated" not in words("map.svg") and "Not assessed" in words("map.svg")
    for number, name in enumerate(mosaic):
        collection.edit(name, {"cost": f"_$x^{number:02}$ <b>é海", "simulated": True})
    for file in ("map.svg", "map.pdf", "map.jpg", "map.tif", "map.geojson"):
        assert "From simulated data" in cli("map", collection.path, "cost", file).out
    assert all(each in words("map.svg") for each in ("Simulated data", "_$x^00$ <b>é海", "other classes"))
    assert Path("map.pdf").read_bytes().startswith(b"%PDF") and Path("map.jpg").read_bytes()[6:10] == b"JFIF"
    assert all(each["properties"]["simulated"] for each in features("map.geojson"))
    with rasterio.open("map.tif") as made:
        assert (made.tags()["SIMULATED"], made.tags(1)["CLASS_1"]) == ("true", "_$x^00$ <b>é海")


def test_complexity_from_simulated_raters_says_so(collection):
    names = list(cut(collection, save_geotiff("mosaic.tif", speckle(160, 240))))
    votes = [f'"{a}","{b}",right,true' for n, a in enumerate(names) for b in names[n + 1 : n + 4]]
    Path("votes.csv").write_text("\n".join(["left,right,winner,simulated", *votes]))
    with refused(collection, "No image has a value for ol:complexity.+predict"):
        collection.map("ol:complexity", "map.tif")
    collection.rate("votes.csv")
    collection.predict()
    assert collection.map("ol:complexity", "map.tif").simulated
    assert band("map.tif")[-1, -1] == pytest.approx(collection.annotations(names[-1])["ol:complexity"])
    assert collection.map("depth", "map.tif", has="ol:complexity>1000").simulated
    assert not collection.map("depth", "map.tif").simulated


def test_choosing_among_sources(collection, mosaic, cli):
    small = list(cut(collection, save_geotiff("more/small.tif", speckle(40, 80, seed=1))))
    report = collection.map("depth", "map.geojson")
    assert report.source == "mosaic.tif" and "--source chooses another: small.tif" in report.notes[-1]
    assert collection.map(None, "map.geojson", like=small[0]).source == "small.tif"
    assert collection.map(None, "map.geojson", like=small[0], source="mosaic").source == "mosaic.tif"
    collection.edit(small[0], {"site": "A"})
    assert collection.map("site", "map.geojson").source == "small.tif"
    assert collection.map("depth", "map.geojson", where="?image ol:site ?any").source == "small.tif"
    printed = cli("map", collection.path, "depth", "map.json", "--source", "more/small.tif", "--format", "json")
    assert json.loads(printed.out)["chips"] == 2
    with refused(collection, "The sources are mosaic.tif, small.tif"):
        collection.map("depth", "map.png", source="other")
    with refused(collection, "No chip of mosaic.tif has a value for site"):
        collection.map("site", "map.png", source="mosaic.tif")


def test_a_recording_is_placed_by_its_navigation(collection, figures):
    collection.add(save_xtf("line.xtf"), chip="4m", descriptor="pixels")
    (target,) = (
        name
        for name, chip in records(collection).items()
        if rasterize(
            [{"type": "Polygon", "coordinates": [[*chip.place.corners, chip.place.corners[0]]]}],
            (1, 1),
            transform=Affine.translation(*on_ground(*TARGET)) @ Affine.scale(0.01),
        ).any()
    )
    for file in ("map.tif", "map.geojson", "map.png"):
        collection.map(None, file, like=target, opacity=1)
    with rasterio.open("map.tif") as made:
        values = made.read(1)
        assert made.crs == UTM and made.transform.is_rectilinear
        assert values[made.index(*on_ground(*TARGET))] == 0 < values[made.index(*on_ground(TARGET[0], -TARGET[1]))]
        found = features("map.geojson")
        shapes = [(transform_geom("EPSG:4326", UTM, each["geometry"]), each["properties"]["value"]) for each in found]
        burnt = rasterize(shapes, made.shape, np.nan, transform=made.transform, dtype="float32")
    assert np.isclose(burnt, values)[~np.isnan(burnt)].mean() > 0.95  # All but cells on the chips' edges.
    assert colour_at(figures[0], *on_ground(*TARGET)) == viridis(1)


def test_a_sharp_turn_leaves_no_holes(collection):
    def circle(number, ping):
        ping.SensorXcoordinate, ping.SensorYcoordinate = (
            WEST + 10 * np.cos(number / 50),
            NORTH + 10 * np.sin(number / 50),
        )

    collection.add(save_xtf("turn.xtf", circle, degrees=False), chip="4m", descriptor="pixels")
    collection.map("ol:range", "map.tif")
    angles = np.linspace(0.7, 3.3, 500)
    with rasterio.open("map.tif") as made:
        assert made.crs is None
        assert made.read(1)[
            rasterio.transform.rowcol(made.transform, WEST + 32 * np.cos(angles), NORTH + 32 * np.sin(angles))
        ] == pytest.approx(22, abs=0.3)
    with refused(collection, "where turn.xtf lies on Earth is unknown"):
        collection.map("ol:range", "map.geojson")


@pytest.mark.parametrize("pixel_size", [None, 0.25])
def test_a_source_with_no_position_gets_a_picture_only(collection, figures, pixel_size):
    Image.fromarray(speckle()).save("scene.png")
    cut(collection, "scene.png", pixel_size=pixel_size)
    collection.map("depth", "map.svg", opacity=1, limits=(0, 10))
    assert "Row (pixels)" in words("map.svg") and ("10 m" in words("map.svg")) == bool(pixel_size)
    assert colour_at(figures[0], 100, -60) == viridis(0.5)
    collection.measure()
    collection.map("edgeIntensity", "map.svg")
    assert ("metres are nominal" in words("map.svg")) == (pixel_size is None)
    for file, cause in (("map.tif", "has no position"), ("map.geojson", "lies on Earth is unknown")):
        with refused(collection, cause):
            collection.map("depth", file)
        assert not Path(file).exists()


def test_bad_requests_are_refused(collection, mosaic, cli):
    Path("link.png").symlink_to("mosaic.tif")
    shutil.copy("mosaic.tif", "not-added.tif")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    for *arguments, message in (
        ("depth", "mosaic.tif", "is one of the images"),
        ("depth", "link.png", "is one of the images"),
        ("depth", "not-added.tif", "may be survey data"),
        ("depth", "map.shp", "a map is a picture"),
        ("depth", "nowhere/map.png", "cannot be written"),
        ("dept", "map.png", "Did you mean depth"),
        ("map.png", "map COLL PROP FILE"),
        ("depth", "map.png", "--like", "x", "map COLL PROP FILE"),
        ("depth", "map.png", "--has", "depth>99", "No image passes"),
        ("depth", "map.png", "--limits", "3", "LOW,HIGH"),
        ("depth", "map.png", "--limits", "3,nan", "the lower first"),
        ("depth", "map.png", "--limits", "1,2", "--classes", "is for numbers"),
        ("depth", "map.png", "--opacity", "0", "above 0"),
    ):
        assert message in cli("map", collection.path, *arguments, status=1).err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
    save_geotiff("mosaic.tif", speckle(90, 120, seed=5))
    with refused(collection, "has changed since it was added"):
        collection.map("depth", "map.png")


def test_a_collection_with_no_chips_is_told_how_to_get_them(points):
    with refused(points, "--chip 10m"):
        points.map("depth", "map.png")


def test_a_write_that_fails_leaves_the_last_map(collection, mosaic, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    collection.map("depth", "map.tif")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    monkeypatch.setattr(Patchwork, "at", fill_the_disk)
    with refused(collection, "map.tif cannot be written: No space"):
        collection.map("depth", "map.tif", has="depth>2")
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_large_geotiff_is_written_in_pieces(collection):
    values = np.zeros((2100, 8500), np.uint8)
    values[2000:2080, 8160:8280] = speckle()
    cut(collection, save_geotiff("large.tif", values, nodata=0, tiled=True))
    tracemalloc.start()
    collection.map("depth", "map.tif")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    made = band("map.tif")
    assert peak < made.nbytes
    assert np.array_equal(np.isnan(made), values == 0) and made[2000:2080:40, 8160:8280:40].tolist() == [
        [0, 1, 2],
        [3, 4, 5],
    ]


def test_three_commands_map_a_real_mosaic(real_data, cli, figures):
    path = real_data / "survey-files/R01765.tif"
    cli("add", "river", path, "--chip", "10m", "--scale", "db")
    cli("measure", "river")
    for file in ("map.png", "map.tif", "map.geojson"):
        cli("map", "river", "edgeIntensity", file)
    with rasterio.open(path) as source, rasterio.open("map.tif") as made, Collection("river") as river:
        assert (made.crs, made.transform, made.bounds) == (source.crs, source.transform, source.bounds)
        values, has_data = made.read(1), source.read_masks(1) > 0
        assert np.isnan(values[~has_data]).all() and np.isfinite(values[has_data]).mean() > 0.8
        axes = figures[0].axes[0]
        assert (*axes.get_xlim(), *axes.get_ylim()) == pytest.approx(np.array(source.bounds)[[0, 2, 1, 3]], abs=0.01)
        for each in features("map.geojson"):
            name = each["properties"]["name"]
            row, column = map(int, name.partition("@")[2].split(","))
            corners = [source.xy(row + down, column + across, offset="ul") for down in (0, 40) for across in (0, 40)]
            (ring,) = transform_geom("EPSG:4326", source.crs, each["geometry"])["coordinates"]
            np.testing.assert_allclose(sorted(np.round(ring[:4], 2).tolist()), sorted(corners), rtol=0, atol=0.001)
            assert np.nanmax(values[row : row + 40, column : column + 40]) == np.float32(each["properties"]["value"])
            assert each["properties"]["value"] == river.annotations(name)["ol:edgeIntensity"]
