"""Reading GeoTIFF, XTF and arrays, and placing their pixels."""

import http.server
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import rasterio
import scipy.io
from helpers import refused, write
from PIL import Image
from rasterio.transform import Affine
from rasterio.warp import transform
from surveys import GRID, NORTH, TARGET, UTM, WEST, on_ground, records, save_geotiff, save_xtf, speckle, xtf_bytes

from ontolens import Collection, OntolensError
from ontolens.images.loading import read_record
from ontolens.storage.windows import Place, Window
from ontolens.survey import source as source_module
from ontolens.survey.opening import open_source
from ontolens.survey.placing import lies_on_other_ground, places


def pixels(collection, name):
    record = records(collection)[name]
    return read_record(collection.path, record).picture(record.levels).pixels


# GeoTIFF


@pytest.mark.parametrize(
    ("crs", "grid", "size", "window"),
    [
        (UTM, GRID, 0.25, (40, 40)),
        (UTM, Affine.translation(WEST, NORTH) @ Affine.rotation(30) @ Affine.scale(0.25, -0.25), 0.25, (40, 40)),
        (UTM, Affine(0.25, 0, WEST, 0, 0.25, NORTH), 0.25, (40, 40)),  # South up.
        (UTM, Affine(0.25, 0, WEST, 0, -0.5, NORTH), 0.5, (20, 40)),
        ("EPSG:2263", Affine(1, 0, 1e6, 0, -1, 2e5), 0.3048, (33, 33)),  # Feet.
        ("EPSG:3857", Affine(0.5, 0, 1e6, 0, -0.5, 8_399_738), 0.2504, (40, 40)),  # Twice too large at 60 degrees.
        ("EPSG:4326", Affine(4e-6, 0, 10, 0, -4e-6, 60), 0.4456, (22, 44)),  # A degree there is 111,412 by 55,800 m.
    ],
)
def test_chips_are_ten_metres_square_and_lie_where_rasterio_says(collection, crs, grid, size, window):
    collection.add(save_geotiff("m.tif", speckle(), crs, grid), chip="10m")
    chip = records(collection)[f"m.tif@{window[0]},{window[1]}"]
    assert chip.pixel_size == pytest.approx(size, abs=2e-4) and chip.window[2:] == window
    assert pixels(collection, chip.name).shape == (min(window),) * 2
    x, y = grid @ (1.5 * window[1], 1.5 * window[0])
    (longitude,), (latitude,) = transform(crs, "EPSG:4326", [x], [y])
    assert chip.place.lonlat == pytest.approx((longitude, latitude), abs=1e-8)
    assert chip.place.centre == (None if crs == "EPSG:4326" else pytest.approx((x, y), abs=1e-3))
    local = f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84"
    xs, ys = np.array(transform("EPSG:4326", local, *zip(*chip.place.footprint, strict=True)))
    assert np.hypot(xs - np.roll(xs, 1), ys - np.roll(ys, 1)) == pytest.approx([10] * 4, rel=0.03)
    assert (xs @ np.roll(ys, -1) - ys @ np.roll(xs, -1)) / 2 == pytest.approx(100, rel=0.05)  # Counter-clockwise.
    for spot in filter(None, (chip.place.lonlat, chip.place.centre)):
        assert collection.search(at=spot).query == chip.name


@pytest.mark.parametrize("gap", ["no-data", "nan", "alpha"])
def test_chips_that_are_half_valid_are_kept(collection, gap):
    valid = np.ones((40, 120), bool)
    valid[:20, 40:], valid[20, 80] = False, False
    if gap == "alpha":
        save_geotiff("m.tif", np.dstack([speckle(40)] * 3 + [valid * np.uint8(255)]), photometric="RGB", alpha="YES")
    else:
        values = np.where(valid, speckle(40), np.float32(np.nan if gap == "nan" else -99))
        save_geotiff("m.tif", values, nodata=None if gap == "nan" else -99)
    assert "Left out 1 of 3 chips" in str(collection.add("m.tif", chip=40, scale="display"))
    assert collection.names() == ["m.tif@0,0", "m.tif@0,40"]
    assert pixels(collection, "m.tif@0,40")[:20] == pytest.approx(speckle(40)[20:, 40:80].mean() / 255, abs=1e-5)


def test_a_palette_gives_its_colours(collection):
    with rasterio.open(save_geotiff("m.tif", speckle()), "r+") as dataset:
        dataset.write_colormap(1, {n: (255 - n,) * 3 + (255,) for n in range(256)})
    collection.add("m.tif", chip=40)
    assert pixels(collection, "m.tif@0,0") * 255 == pytest.approx(255 - speckle()[:40, :40], abs=1e-3)


@pytest.mark.parametrize(("kind", "scale"), [("u2", None), ("i2", None), ("f4", "linear"), ("f4", "db")])
def test_one_rule_maps_all_of_a_sources_chips(collection, kind, scale):
    values = np.hstack([speckle(40, 40)] * 2).astype(kind)
    values[0:2, 40:] = 30_000  # By itself, the first chip would be taken for 12 bits, or get a lower reference.
    collection.add(save_geotiff("m.tif", values), save_geotiff("n.tif", values[:, :40]), chip=40, scale=scale)
    assert np.array_equal(pixels(collection, "m.tif@0,0")[2:], pixels(collection, "m.tif@0,40")[2:])
    assert pixels(collection, "n.tif@0,0").mean() > pixels(collection, "m.tif@0,0").mean()


def test_a_mosaic_beyond_the_limit_for_images_is_read_in_parts(collection):
    profile = {"tiled": True, "sparse_ok": True, "nodata": 0, "compress": "deflate"}
    with rasterio.open("m.tif", "w", "GTiff", 40_000, 4000, 1, UTM, GRID, "uint8", **profile) as dataset:
        dataset.write(speckle(200, 400), 1, window=((3000, 3200), (30_000, 30_400)))
    with refused(collection, "limit is 150,000,000 in all. Cut it with --chip"):
        collection.add("m.tif")
    with refused(collection, "would give 2,500,000 chips"):
        collection.add("m.tif", chip=8)
    tracemalloc.start()
    collection.add("m.tif", chip=200)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert collection.names() == ["m.tif@3000,30000", "m.tif@3000,30200"] and peak < 60e6


def test_an_overview_averages_the_valid_pixels(monkeypatch):
    monkeypatch.setattr(source_module, "PIXELS_AT_ONCE", 5000)
    values = speckle(301, 90)
    values[:3, :4], values[3, 4] = 0, 0
    picture, step = open_source(save_geotiff("m.tif", values, nodata=0)).overview(None, 101)
    assert (step, picture.pixels.shape, picture.valid.sum()) == (3, (101, 30), 101 * 30 - 1)
    assert picture.pixels[1, 1] * 255 == pytest.approx(values[3:6, 3:6].sum() / 8)
    assert picture.pixels[100, 29] * 255 == pytest.approx(values[300, 87:].mean())


def test_a_whole_geotiff_has_its_pixel_size_and_place(collection):
    save_geotiff("tiles/a.tif", speckle())
    save_geotiff("tiles/local.tif", speckle(seed=1), crs=None)
    assert "names no coordinate system" in str(collection.add("tiles", descriptor="texture"))
    placed, local = records(collection).values()
    assert (placed.name, placed.pixel_size, placed.place.centre) == ("tiles/a.tif", 0.25, (WEST + 15, NORTH - 10))
    assert (local.pixel_size, local.place.centre, local.place.lonlat) == (None, placed.place.centre, None)


def test_gdal_is_led_to_no_other_file_or_address(collection):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET  # noqa: N815

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        vrt = f"""<VRTDataset rasterXSize="120" rasterYSize="80"><Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI>
            </Metadata><VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename
            >/vsicurl/http://127.0.0.1:{server.server_port}/x.tif</SourceFilename></SimpleSource></VRTRasterBand>
            </VRTDataset>"""
        with refused(collection, "not an image"):
            collection.add(write("disguised.tif", vrt), chip=40)
        name = "zip+http a!b%20#d.tif"
        save_geotiff("m.tif", speckle()).rename(name)
        write(f"{name}.msk", vrt), write(f"{name}.ovr", vrt)
        write(f"{name}.aux.xml", "<PAMDataset><GeoTransform>0, 9, 0, 0, 0, -9</GeoTransform></PAMDataset>")
        assert collection.add(name, chip="10m").added == 6
        assert open_source(Path(name)).overview(None, 10)[0].valid is None
        server.shutdown()
    assert asked == []


# XTF


def target_of(source):
    """Where the source puts the bright target, and its picture."""
    raster = source.read(source.whole)
    rows, columns = np.nonzero(raster.reals > 10_000)
    return source.georeference.to_world(rows.mean() + 0.5, columns.mean() + 0.5), raster


def no_positions(ping):
    ping.SensorXcoordinate = ping.SensorYcoordinate = 0


def with_gaps(number, ping):
    if number < 15 or 90 < number < 130 or number > 190:
        no_positions(ping)
    if number < 5 or 100 < number < 120:
        ping.SensorPrimaryAltitude = (0, np.nan, -1, 9999)[number % 4]


def with_spikes(number, ping):
    if number in (0, 60, 108, 109, 110, 200):
        ping.SensorXcoordinate += 40 if number == 60 else 0.002
        ping.SensorPrimaryAltitude, ping.Hour = 20, 0


def with_a_slow_receiver(number, ping, last=[]):  # noqa: B006
    if number % 10 == 0:
        last[:] = ping.SensorXcoordinate, ping.SensorYcoordinate
    ping.SensorXcoordinate, ping.SensorYcoordinate, ping.HSeconds = *last, 0


def with_altitude(metres):
    return lambda number, ping: setattr(ping, "SensorPrimaryAltitude", metres)


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"alter": with_gaps},
        {"alter": with_spikes},
        {"alter": with_a_slow_receiver},
        {"alter": with_altitude(6.5)},
        {"alter": with_altitude(0)},
        {"degrees": False},
        {"port_starts_far": False},
    ],
)
def test_a_target_is_placed_right_whatever_the_navigation(how):
    source = open_source(save_xtf("line.xtf", **how))
    spot, raster = target_of(source)
    assert spot == pytest.approx(on_ground(*TARGET), abs=0.25)
    assert (source.pixel_size, source.georeference.crs) == (0.2, UTM if how.get("degrees", True) else None)
    assert abs(source.height - 200) <= 1
    beside_track = raster.values[1:, source.nadir + 8 : source.nadir + 40]
    assert beside_track.min() > 400  # The water column is 10.
    assert raster.valid[1:].sum(axis=1) == pytest.approx(2 * (30**2 - 8**2) ** 0.5 / 0.2, abs=3)


def test_a_ships_position_is_set_back_to_the_fish():
    def towed(number, ping):
        ping.ShipXcoordinate, ping.ShipYcoordinate, ping.Layback = ping.SensorXcoordinate, ping.SensorYcoordinate, 30
        no_positions(ping)

    spot, _ = target_of(open_source(save_xtf("line.xtf", towed)))
    assert spot == pytest.approx(on_ground(TARGET[0] - 30, TARGET[1]), abs=0.25)


def test_pings_far_from_any_position_are_left_out():
    source = open_source(save_xtf("line.xtf", lambda number, ping: number > 50 and no_positions(ping)))
    assert "Left out 50 pings" in source.notes[0]
    assert source.read(source.whole).valid.any(axis=1).sum() == pytest.approx(150, abs=2)


def test_range_is_a_filter_and_no_chip_straddles_the_track(collection):
    collection.add(save_xtf("line.xtf"), chip="10m")
    assert sorted({chip.place.range for chip in records(collection).values()}) == [5, 15, 25]
    assert len(collection.names(has=["range>=10", "range<=40"])) == 16 and len(collection) == 24
    bright = [
        name for name, chip in records(collection).items() if read_record(collection.path, chip).reals.max() > 1e4
    ]
    assert [collection.search(at=on_ground(*TARGET)).query] == bright
    report = collection.add("line.xtf", scale="db")
    assert report.unchanged == 24 and "--scale db does not apply" in str(report)
    collection.add("line.xtf", chip="7m")
    assert sorted({chip.place.range for chip in records(collection).values()}) == [3.5, 10.5, 17.5, 24.5]


def test_a_recording_with_no_positions_is_spaced_by_its_speed(collection):
    report = collection.add(save_xtf("line.xtf", lambda number, ping: no_positions(ping)), chip="10m")
    assert "has no positions" in str(report) and len(collection.names(has="range=15")) == 8
    with pytest.raises(OntolensError, match="needs images with positions"):
        collection.search(at=(1, 2))


def test_a_damaged_recording_gives_what_is_whole(collection):
    data, packet = bytearray(xtf_bytes()), 256 + 2 * (64 + 600)
    data[1024 + 40 * packet + 10 : 1024 + 41 * packet + 20] = bytes(packet + 10)  # A length of zero, too.
    Path("line.xtf").write_bytes(data[:-100])
    source = open_source(Path("line.xtf"))
    assert "damaged or cut short" in source.notes[0]
    assert target_of(source)[0] == pytest.approx(on_ground(*TARGET), abs=0.25)
    for content, cause in ((data[:1024], "no side-scan pings"), (b"", "not an XTF file"), (b"x" * 2000, "not an XTF")):
        Path("bad.xtf").write_bytes(content)
        with refused(collection, f"bad.xtf cannot be read: it .*{cause}"):
            collection.add("bad.xtf", chip="10m")


def test_the_highest_frequency_is_read_unless_another_is_named(collection):
    assert "Read 900kHz of line.xtf, and not 400kHz" in str(
        collection.add(save_xtf("line.xtf", frequencies=(400, 900)))
    )
    high = read_record(collection.path, records(collection)["line.xtf"]).magnitudes()
    collection.add("line.xtf", layer="400kHz")
    (record,) = records(collection).values()
    assert np.median(high) / np.median(read_record(collection.path, record).magnitudes()) == pytest.approx(2, abs=0.05)
    assert record.scale == "linear"


# Arrays

COMPLEX = (speckle(40, 60) * np.exp(1j * speckle(40, 60, seed=1))).astype(np.complex64)


def save_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["survey/image"], file["times"] = values, np.arange(500.0)


def save_matlab_73(path, values):
    stored = (
        np.rec.fromarrays([values.T.real, values.T.imag], names="real,imag") if values.dtype.kind == "c" else values.T
    )
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("image", data=stored).attrs["MATLAB_class"] = np.bytes_("single")


@pytest.mark.parametrize("is_complex", [True, False])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", np.save),
        (
            "a.npy",
            lambda path, values: np.save(path, np.asfortranarray(values[None].astype(values.dtype.newbyteorder()))),
        ),
        ("a.h5", save_hdf5),
        ("a.mat", save_matlab_73),
        ("a.mat", lambda path, values: scipy.io.savemat(path, {"image": values, "labels": speckle(), "note": "x"})),
    ],
)
def test_arrays_give_the_same_chips_in_any_format(collection, name, save, is_complex):
    save(name, COMPLEX if is_complex else np.abs(COMPLEX))
    if not is_complex:
        with refused(collection, "Say which with --scale"):
            collection.add(name, chip=20)
    assert collection.add(name, chip=20, scale=None if is_complex else "linear").added == 6
    decibels = 20 * np.log10(np.abs(COMPLEX) / np.percentile(np.abs(COMPLEX), 99.9))
    assert pixels(collection, f"{name}@20,40") == pytest.approx(np.minimum(1 + decibels[20:, 40:] / 50, 1), abs=1e-4)


def test_whole_arrays_are_images_and_queries(collection):
    Path("chips").mkdir()
    for number in range(3):
        np.save(f"chips/{number}.npy", COMPLEX * (number + 1))
    np.save("query.npy", COMPLEX * 2)
    collection.add("chips")
    assert len({image.levels for image in records(collection).values()}) == 1
    assert (collection.search("query.npy")[0].name, collection.search("query.npy")[0].distance) == ("chips/1.npy", 0)


def test_arrays_among_images_are_passed_over(chips):
    np.save("chips/embeddings.npy", np.ones((50, 50)))
    assert "Passed over 1 file with no image extension: .npy" in str(chips.add("chips"))


def test_the_layer_is_chosen_once_and_remembered(collection):
    scipy.io.savemat("a.mat", {"high": speckle(), "low": speckle(seed=1)})
    with refused(collection, "several pictures: high, low. Name one with --layer"):
        collection.add("a.mat", chip=40)
    with refused(collection, "no layer 'mid'. It has high, low"):
        collection.add("a.mat", chip=40, layer="mid")
    collection.add("a.mat", chip=40, layer="low")
    assert collection.add().unchanged == 6
    collection.export("e.ttl")
    with Collection("copy", create=True) as copy:
        copy.add(table="e.ttl")
        assert pixels(copy, "a.mat@0,0") * 255 == pytest.approx(speckle(seed=1)[:40, :40], abs=1e-3)


def test_arrays_that_are_no_pictures_or_lie_elsewhere_are_refused(collection):
    np.save("cube.npy", np.ones((20, 20, 20)))
    np.save("objects.npy", np.full((20, 20), None))
    save_hdf5("other.h5", speckle())
    Path("other.raw").write_bytes(speckle().tobytes())
    with h5py.File("link.h5", "w") as link, h5py.File("raw.h5", "w") as raw, h5py.File("virtual.h5", "w") as virtual:
        link["image"] = h5py.ExternalLink("other.h5", "survey/image")
        raw.create_dataset("image", (80, 120), "u1", external=[("other.raw", 0, 9600)])
        layout = h5py.VirtualLayout((80, 120), "u1")
        layout[:] = h5py.VirtualSource("other.h5", "survey/image", (80, 120))
        virtual.create_virtual_dataset("image", layout)
    with h5py.File("huge.h5", "w") as huge:
        huge.create_dataset("image", (10**6, 10**6), "f4", chunks=(64, 64))
    causes = {"cube.npy": "is 20 x 20 x 20", "objects.npy": "objects", "link.h5": "no numeric array"}
    causes |= {"raw.h5": "in other files", "virtual.h5": "in other files", "huge.h5": "limit is 50,000,000,000"}
    for name, cause in (causes | {write("text.mat", "no").name: ""}).items():
        with refused(collection, f"{name} cannot be read: .*{cause}"):
            collection.add(name, chip=1000)


def test_a_damaged_matlab_file_never_reaches_scipy(collection, monkeypatch):
    scipy.io.savemat("a.mat", {"image": speckle()}, do_compression=True)
    data = Path("a.mat").read_bytes()
    monkeypatch.setattr(scipy.io, "loadmat", None)
    for damaged, cause in ((data[:-1] + bytes([data[-1] ^ 1]), "incorrect data check"), (data[:200], "cut short")):
        Path("a.mat").write_bytes(damaged)
        with refused(collection, f"a.mat cannot be read: .*{cause}"):
            collection.add("a.mat", chip=40)


def test_an_open_hdf5_file_can_be_written_again():
    for seed in range(2):
        save_hdf5("a.h5", speckle(80 + seed, seed=seed))
        assert np.array_equal(open_source(Path("a.h5")).read(Window(0, 0, 9, 9)).values, speckle(seed=seed)[:9, :9])


# The extra


def test_a_missing_extra_names_its_install_command(collection, monkeypatch):
    save_geotiff("m.tif", speckle()), save_hdf5("a.h5", speckle()), save_xtf("line.xtf")
    for module, name in (("pyxtf", "line.xtf"), ("h5py", "a.h5"), ("rasterio", "m.tif")):
        monkeypatch.setitem(sys.modules, module, None)
        with refused(collection, rf'needs {module}\. .*pip install "\.\[survey\]"'):
            collection.add(name, chip=40)
    assert 'pip install ".[survey]"' in str(collection.add("m.tif")) and len(collection) == 1


def test_a_search_imports_none_of_the_extra(collection):
    collection.add(save_geotiff("m.tif", speckle()), chip=40)
    code = f"""import sys, ontolens
with ontolens.Collection("collection") as chips:
    chips.search("m@0,0"), chips.search(at=({WEST + 1}, {NORTH - 1}), bbox=(8, 50, 10, 60))
print(*sys.modules)"""
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in modules and not {"rasterio", "h5py", "pyxtf", "scipy", "ontolens.survey"} & set(modules)


# Real files


def test_the_real_mosaic_agrees_with_rasterio(collection, real_data):
    path = real_data / "survey-files/R01765.tif"
    with refused(collection, "they look like db"):
        collection.add(path, chip="10m")
    collection.add(path, chip="10m", scale="db")
    with rasterio.open(path) as dataset:
        shares = (dataset.read_masks(1)[:720, :240] > 0).reshape(18, 40, 6, 40).mean(axis=(1, 3))
        corners = (40 * np.argwhere(shares >= 0.5)).tolist()
        centres = {f"R01765.tif@{r},{c}": dataset.xy(r + 20, c + 20, offset="ul") for r, c in corners}
    assert {name: chip.place.centre for name, chip in records(collection).items()} == centres


def test_the_real_recording_lies_on_its_track_and_shows_no_water_column(collection, real_data):
    path = real_data / "survey-files/scotsman-iver2.xtf"
    collection.add(path, chip="10m")
    assert len(collection.names(bbox=(-68.8288, 48.4452, -68.8275, 48.4461))) == len(collection) == 30
    source = open_source(path)
    picture = source.overview(None, 1000)[0].pixels
    assert (picture[:, source.nadir - 40 : source.nadir + 40] < 0.15).mean() < 0.02


def test_the_real_matlab_file_gives_its_image_and_not_its_labels(collection, real_data):
    report = collection.add(real_data / "survey-files/ImageHF-0-0_orig_seg.mat", chip=100, scale="display")
    assert report.added == 30 and "Read I of" in str(report)


# Places


@pytest.mark.parametrize(("image", "world"), [("m.png", "m.pgw"), ("m.tif", "m.TFW"), ("m.jpg", "m.wld")])
def test_a_world_file_is_owned_up_to(collection, image, world):
    Image.fromarray(speckle()).save(image)
    write(world, f"0.25\n0\n0\n-0.25\n{WEST}\n{NORTH}\n")
    with refused(collection, f"(?s)pixel size.*{world} is not read.*rio convert"):
        collection.add(image, chip="10m")
    assert f"{world} is not read" in str(collection.add(image, chip=40))


@pytest.mark.parametrize("crs", [UTM, None])
@pytest.mark.parametrize(("east", "north", "is_other"), [(4.5, 0, False), (0, 4.5, False), (6, 0, True), (0, 6, True)])
def test_other_ground_lies_over_half_a_side_away(crs, east, north, is_other):
    def place(name, grid):
        return places(open_source(save_geotiff(name, speckle(), crs, grid)), [Window(0, 0, 40, 40)])[0]

    before, after = place("a.tif", GRID), place("b.tif", Affine.translation(east, north) @ GRID)
    assert lies_on_other_ground(before, after) == is_other
    assert lies_on_other_ground(Place(centre=before.centre, lonlat=before.lonlat), after) == is_other
    assert lies_on_other_ground(before, place("turned.tif", GRID @ Affine.rotation(90, (20, 20))))
    assert not lies_on_other_ground(None, after)
