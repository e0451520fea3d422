import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import noise, refused, save_noise, write
from PIL import Image
from studies import values_of

from complexity.metrics import Metrics
from ontolens.measuring import computing

NAMES = [f"ol:{name}" for name in Metrics().methods()]


def metrics_of(collection, image):
    return {name: value for name, value in collection.annotations(image).items() if name in NAMES}


@pytest.fixture
def read(monkeypatch):
    names, original = [], computing.read_image
    monkeypatch.setattr(computing, "read_image", lambda path, *part: names.append(path.name) or original(path, *part))
    return names


def test_all_seven_are_doubles_with_their_parameters(chips):
    report = chips.measure(edge_kernel=2)
    assert (report.measured, report.unchanged) == (4, 0)
    assert "the edge kernel is 20% of it" in str(report)
    assert list(map(type, metrics_of(chips, "a").values())) == [float] * 7
    assert [row["how"] for row in chips.sparql("SELECT ?how { ol:edgeIntensity ol:method ?how }")] == [
        "Sobel kernel of 2 m"
    ]
    middle = np.median(list(values_of(chips, "ol:lacunarity").values()))
    assert len(chips.names(has=f"lacunarity>{middle}")) == 2


def test_the_same_scene_gives_the_same_values_in_any_form(collection):
    pixels, folder = noise(1, 96), Path("forms")
    folder.mkdir()
    Image.fromarray(pixels).save(folder / "eight.png")
    Image.fromarray(pixels.astype(np.uint16) * 257).save(folder / "sixteen.png")
    Image.fromarray(np.round(pixels * (4095 / 255)).astype(np.uint16)).save(folder / "twelve.png")
    tifffile.imwrite(folder / "big-endian.tif", pixels.astype(np.uint16) * 257, byteorder=">")
    Image.fromarray(pixels).convert("RGB").save(folder / "rgb.webp", lossless=True)
    Image.fromarray(np.dstack([np.pad(pixels, 9), np.pad(np.full_like(pixels, 255), 9)])).save(folder / "framed.png")
    collection.add(folder, descriptor="texture")
    collection.measure()
    for name in ("sixteen", "twelve", "big-endian", "rgb", "framed"):
        assert metrics_of(collection, name) == pytest.approx(metrics_of(collection, "eight"), rel=1e-3), name


def test_amplitudes_are_compressed_but_lacunarity_comes_first(collection):
    amplitude = np.random.default_rng(0).rayleigh(size=(200, 200)).astype(np.float32)
    forms = {"weak": ("linear", amplitude / 1000), "strong": ("linear", amplitude * 1000)}
    forms |= {"complex": ("linear", amplitude * np.complex64(1j)), "db": ("db", 20 * np.log10(amplitude) - 60)}
    for name, (scale, values) in forms.items():
        Path(name).mkdir()
        tifffile.imwrite(f"{name}/{name}.tif", values)
        collection.add(name, scale=scale)
    collection.measure()
    assert metrics_of(collection, "weak")["ol:lacunarity"] == pytest.approx(4 / np.pi - 1, rel=0.02)
    for name in forms:
        assert metrics_of(collection, name) == pytest.approx(metrics_of(collection, "weak"), rel=0.01)


def test_only_what_changed_is_measured_again(chips, read):
    chips.measure(edge_kernel=3)
    before, revision = values_of(chips, "ol:edgeIntensity"), chips.info().revision
    shutil.rmtree("collection/cache")
    read.clear()
    assert (chips.measure().unchanged, chips.info().revision) == (4, revision)
    Path("chips/a.png").rename("chips/moved.png")
    save_noise("chips/e.png", 9)
    chips.add("chips", descriptor="pixels")
    save_noise("chips/b.png", 30)  # With no `add` after it.
    report = chips.measure()
    assert (report.measured, report.unchanged, sorted(read)) == (2, 3, ["b.png", "e.png"])
    after = values_of(chips, "ol:edgeIntensity")
    assert (after["chips/moved.png"], after["chips/c.png"]) == (before["chips/a.png"], before["chips/c.png"])
    assert after["chips/b.png"] != before["chips/b.png"]
    assert chips.measure(edge_kernel=1).measured == 5
    assert values_of(chips, "ol:edgeIntensity")["chips/c.png"] != before["chips/c.png"]


@pytest.mark.parametrize("change", ["content", "pixel size", "scale"])
def test_a_changed_image_loses_its_metrics_at_once(chips, cli, change):
    chips.measure()
    if change == "content":
        save_noise("chips/a.png", 30)
    options = {"content": [], "pixel size": ["--pixel-size", 0.1], "scale": ["--scale", "linear"]}[change]
    assert "for 1 new or changed image. Run `ontolens measure`" in cli("add", "collection", "chips/a.png", *options).err
    assert (metrics_of(chips, "a"), len(metrics_of(chips, "b"))) == ({}, 7)
    assert chips.measure().measured == 1
    assert chips.outdated() == []


def test_undefined_metrics_are_left_out_and_not_tried_again(collection):
    Image.new("L", (64, 64), 90).save("blank.png")
    Image.new("L", (1, 1), 90).save("dot.png")
    collection.add("blank.png", "dot.png")
    assert "anisotropy of 2" in str(collection.measure())
    assert metrics_of(collection, "dot") == {}
    assert {"ol:anisotropy", "ol:fractalDimension"}.isdisjoint(metrics_of(collection, "blank"))
    assert collection.measure().measured == 0


def test_an_unreadable_file_is_named_and_the_others_are_measured(chips, cli):
    Path("chips/a.png").unlink()
    Path("chips/b.png").write_bytes(b"cut short")
    result = cli("measure", "collection", "--format", "json", status=1)
    assert json.loads(result.out)["measured"] == 2
    assert "a.png" in result.err
    assert "b.png" in result.err


def test_an_interrupted_run_stores_nothing_and_resumes(chips, read, monkeypatch):
    monkeypatch.setattr(computing, "_KEPT_AT_ONCE", 1)
    original = computing.read_image

    def interrupted(path, *part):
        if path.name == "d.png":
            raise KeyboardInterrupt
        return original(path, *part)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(computing, "read_image", interrupted)
        chips.measure()
    assert values_of(chips, "ol:entropy") == {}
    read.clear()
    assert chips.measure().measured == 4
    assert "a.png" not in read


def test_workers_give_the_same_values(chips, monkeypatch):
    chips.measure()
    alone = metrics_of(chips, "c")
    chips.withdraw("metrics")
    shutil.rmtree("collection/cache")
    monkeypatch.setattr("ontolens.images.workers._LARGE_FILE_BYTES", 0)
    chips.measure()
    assert metrics_of(chips, "c") == pytest.approx(alone, rel=1e-6)


def test_computed_values_hold_over_imported_ones_which_are_kept(chips):
    chips.annotate(write("old.csv", "file,h\na,9\n"), map={"h": "ol:entropy"})
    assert "takes the place of 1 value" in str(chips.measure())
    measured = chips.annotations("a")["ol:entropy"]
    assert chips.annotate(write("old.csv", "file,h\na,8\n")).outranked == 1
    assert chips.annotations("a")["ol:entropy"] == measured < 1
    chips.withdraw("metrics")
    assert (metrics_of(chips, "a"), chips.outdated()) == ({"ol:entropy": 8}, [])


def test_refusals(points, cli):
    with refused(points, "no image files to measure"):
        points.measure()
    assert "--edge-kernel is a width in metres" in cli("measure", "collection", "--edge-kernel", 0, status=1).err
