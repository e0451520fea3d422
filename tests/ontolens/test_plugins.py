import importlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import noise, refused, save_noise, write
from PIL import Image
from studies import values_of

import ontolens
from complexity import metrics
from complexity.metrics.base import Metric
from ontolens import Collection, OntolensError, register_descriptor, register_metric
from ontolens.cluster import calls
from ontolens.plugins import registry

MEANS = {f"chips/{name}.png": noise(seed).mean() / 255 for seed, name in enumerate("abcd")}
TOY = """
from ontolens import register_descriptor, register_metric

@register_descriptor("level", version={version})
def level(picture):
    return [picture.grey.mean() * {version}, 0]

@register_metric("brightness", version={version})
def brightness(scene):
    return scene.shown.mean() * {version}
"""


@pytest.fixture(autouse=True)
def no_toy_module():
    yield
    sys.modules.pop("toy", None)


@pytest.fixture
def in_workers(monkeypatch):
    monkeypatch.setattr("ontolens.images.workers._LARGE_FILE_BYTES", 0)


@pytest.fixture
def install(monkeypatch):
    """What pip leaves of a package."""

    def installed(code=None, package="toy", descriptor="level"):
        write("site/toy.py", code or TOY.format(version=1))
        write(f"site/{package}-1.dist-info/METADATA", f"Name: {package}\nVersion: 1\n")
        points = f"[ontolens.descriptors]\n{descriptor} = toy\n[ontolens.metrics]\nbrightness = toy\n"
        write(f"site/{package}-1.dist-info/entry_points.txt", points)
        monkeypatch.syspath_prepend(Path("site").resolve())

    return installed


def plug_in(version=1):
    exec(TOY.format(version=version), {})


def unplug():
    registry._registered.clear()


def brightness(collection, times=1):
    return {name: value / times for name, value in values_of(collection, ":brightness").items()}


def assert_levels(collection, times=1):
    distances = {hit.name: hit.distance / times for hit in collection.search("a")}
    expected = {name: abs(mean - MEANS["chips/a.png"]) for name, mean in MEANS.items() if name != "chips/a.png"}
    assert distances == pytest.approx(expected, abs=1e-6)


def test_everything_public_can_be_imported():
    assert sorted(ontolens._HOMES) == sorted(ontolens.__all__)
    assert all(getattr(ontolens, name).__name__ == name for name in ontolens.__all__)


def test_a_descriptor_is_used_and_a_new_version_describes_again(chips):
    plug_in()
    assert chips.add(descriptor="level").changed == 4
    assert_levels(chips)
    assert chips.search(Image.fromarray(noise(2)))[0].distance == 0
    plug_in(2)
    with refused(chips, "level descriptor has changed"):
        chips.search(Image.fromarray(noise(2)))
    assert (chips.add().changed, chips.add().changed) == (4, 0)
    assert_levels(chips, 2)


def test_a_metric_follows_its_version_and_its_images(chips):
    chips.measure()
    plug_in()
    assert chips.measure().measured == 4
    assert brightness(chips) == pytest.approx(MEANS)
    assert len(chips.names(has=f"brightness>{np.median(list(MEANS.values()))}")) == 2
    revision = chips.info().revision
    assert (chips.measure().unchanged, chips.info().revision) == (4, revision)
    save_noise("chips/a.png", 1)
    chips.add()
    assert "chips/a.png" not in brightness(chips)
    assert chips.measure().measured == 1
    assert brightness(chips)["chips/a.png"] == pytest.approx(MEANS["chips/b.png"])
    plug_in(2)
    Path("chips/d.png").unlink()  # So it cannot be measured again, and must not keep its old value.
    chips.measure()
    assert sorted(brightness(chips)) == list(MEANS)[:3]
    assert brightness(chips, 2)["chips/c.png"] == pytest.approx(MEANS["chips/c.png"])
    assert [row["how"] for row in chips.sparql("SELECT ?how { :brightness ol:method ?how }")] == ["plug-in, version 2"]


def test_a_metric_sees_colour_and_may_be_undefined(chips):
    framed = np.zeros((40, 40, 4), np.uint8)
    framed[5:-5, 5:-5] = 255, 51, 0, 255
    Image.fromarray(framed).save("orange.png")
    chips.add("orange.png")
    register_metric("green", version=1)(lambda scene: None if scene.colour is None else scene.colour[..., 1].mean())
    assert ":green is undefined for 4 images" in str(chips.measure())
    assert values_of(chips, ":green") == pytest.approx({"orange.png": 0.2}, rel=1e-4)
    assert (chips.measure().measured, chips.outdated(), chips.check().problems) == (0, [], [])
    chips.export("all.ttl")
    with Collection("restored", create=True) as restored:
        restored.add(table="all.ttl")
        assert values_of(restored, ":green") == values_of(chips, ":green")


def test_without_its_plugins_a_collection_loses_nothing(chips):
    plug_in()
    chips.add(descriptor="level")
    chips.measure()
    chips.export("all.ttl")
    unplug()
    assert_levels(chips)
    assert ":brightness is not plugged in, and its stored values stay" in str(chips.measure(edge_kernel=3))
    assert brightness(chips) == pytest.approx(MEANS)
    for needs_it in (chips.add, lambda: chips.search(save_noise("new.png", 9))):
        with refused(chips, "no descriptor 'level' here. If it is a plug-in, install"):
            needs_it()
    with Collection("restored", create=True) as restored:
        with refused(restored, "no descriptor 'level' here"):
            restored.add(table="all.ttl")
        restored.add(table="all.ttl", descriptor="pixels")
        assert brightness(restored) == brightness(chips)
        plug_in()
        assert restored.measure().measured == 0
        restored.withdraw("metrics")
        assert brightness(restored) == {}


def fail():
    raise FileNotFoundError("weights")


@pytest.mark.parametrize(
    ("kind", "faults"),
    [
        (
            "descriptor",
            {
                r"raised FileNotFoundError\('weights'\) at line \d+ of .*test_plugins.py": fail,
                "raised SystemExit": sys.exit,
                r"gave an array of shape \(2, 2\)": lambda: np.ones((2, 2)),
                r"gave an array of shape \(0,\)": list,
                "gave None": lambda: None,
                r"gave \[1, \[2\]\]": lambda: [1, [2]],
                "gave complex128 values": lambda: np.ones(2, complex),
                "gave NaN": lambda: [1, np.nan],
                "gave NaN, infinity or a number beyond": lambda: [1, 1e300],
                "gave 3 numbers, and 2 for other images": lambda: [1, 2, 3],
            },
        ),
        (
            "metric",
            {
                "raised FileNotFoundError": fail,
                r"gave an array of shape \(2,\)": lambda: [1, 2],
                "gave '1'": lambda: "1",
                "gave NaN. It must give one finite number, or None": lambda: np.nan,
                "gave NaN": lambda: np.ma.masked,
                "gave inf": lambda: np.inf,
            },
        ),
    ],
)
def test_a_fault_names_the_function_and_the_image_and_stores_nothing(chips, kind, faults):
    register = register_descriptor if kind == "descriptor" else register_metric
    for version, (message, fault) in enumerate(faults.items()):

        @register("faulty", version=version)
        def faulty(image, fault=fault):
            grey, fine = (image.grey, [1, 2]) if kind == "descriptor" else (image.shown, 1)
            return fault() if np.allclose(grey, noise(2) / 255) else fine

        with refused(chips, f"chips.c.png: The {kind} 'faulty' {message}"):
            chips.add(descriptor="faulty") if kind == "descriptor" else chips.measure()


def test_a_mended_metric_keeps_nothing_of_the_faulty_one(chips, monkeypatch):
    monkeypatch.setattr("ontolens.measuring.computing._KEPT_AT_ONCE", 1)
    values = iter([7, 7, np.nan])
    register_metric("brightness", version=1)(lambda scene: next(values))
    with refused(chips, "gave NaN"):
        chips.measure()
    with pytest.warns(UserWarning, match="has changed, but its version is still 1"):
        plug_in()
    plug_in()  # The same cell again is no change.
    chips.measure()
    assert brightness(chips) == pytest.approx(MEANS)


def test_names_that_cannot_be_taken(chips):
    for name in ("texture", "Deep", "auto", "given"):
        with refused(chips, "is built in"):
            register_descriptor(name, version=1)
    for name in ("entropy", "edge_intensity", "complexity", "site"):
        with refused(chips, "is built in"):
            register_metric(name, version=1)
    with refused(chips, "letters, digits or underscores"):
        register_metric("a> <b", version=1)
    with refused(chips, "must be a whole number"):
        register_metric("fine", version="1.0")
    with refused(chips, "Give the descriptor's name"):
        chips.add(descriptor=fail)
    chips.annotate(write("own.csv", "file,brightness\na,9\n"))
    plug_in()
    assert "Left out the metric :brightness, since the collection has its own" in str(chips.measure())
    assert brightness(chips) == {"chips/a.png": 9}


def test_an_installed_package_is_found_only_when_needed(chips, install, cli, monkeypatch):
    install()
    with monkeypatch.context() as patch:
        patch.setattr(registry, "_offers", lambda kind: pytest.fail("Searched the installed packages"))
        chips.add(descriptor="pixels")
        chips.search(save_noise("new.png", 9))
    assert "Did you mean level?" in cli("add", "collection", "--descriptor", "levl", status=1).err
    assert "toy" not in sys.modules
    register_metric("brightness", version=5)(lambda scene: 0.5)
    cli("add", "collection", "--descriptor", "level")
    assert_levels(chips)
    assert "version 5" in cli("measure", "collection").out


def test_a_name_in_an_export_imports_nothing(chips, monkeypatch):
    write("site/toy.py", "def level(picture): return [0]")
    monkeypatch.syspath_prepend(Path("site").resolve())
    chips.export("all.ttl")
    text = Path("all.ttl").read_text("utf-8")
    with Collection("restored", create=True) as restored:
        for name in ("toy", "toy:level", "toy.level"):
            with refused(restored, f"no descriptor '{name}'"):
                restored.add(table=write("named.ttl", text.replace("texture", name)))
    assert "toy" not in sys.modules


def test_a_faulty_package_is_named(chips, install):
    install("import not_there")
    with refused(chips, "package toy offers the metric 'brightness', but loading it raised ModuleNotFoundError"):
        chips.measure()
    install("registers_nothing = True")
    with refused(chips, "toy does not register that name with `register_descriptor`"):
        chips.add(descriptor="level")
    install(package="twin")
    with refused(chips, "The packages toy and twin offer a descriptor of the same name"):
        chips.add(descriptor="level")


def test_functions_of_a_script_run_in_workers(chips):
    script = """
import os
from ontolens import Collection, register_metric
from ontolens.images import workers

workers._LARGE_FILE_BYTES = 0
register_metric("process", version=1)(lambda scene: os.getpid())
with Collection("collection") as chips:
    chips.add(descriptor="level")
    chips.measure()
print(os.getpid())
"""
    script = write("script.py", TOY.format(version=1) + script)
    parent = int(subprocess.run([sys.executable, script], capture_output=True, check=True).stdout)
    assert_levels(chips)
    assert brightness(chips) == pytest.approx(MEANS)
    assert parent not in values_of(chips, ":process").values()


def test_workers_never_run_a_module_that_was_since_reloaded(chips, install, in_workers):
    install()
    chips.add(descriptor="level")
    write("site/toy.py", TOY.format(version=10))
    importlib.reload(sys.modules["toy"])
    chips.add()
    assert_levels(chips, 10)


def test_a_function_that_cannot_be_sent_runs_here(chips, in_workers):
    lock = threading.Lock()
    register_descriptor("here", version=1)(lambda picture: [picture.grey.mean(), lock.locked(), os.getpid()])
    chips.add(descriptor="here")
    assert_levels(chips)


def test_a_cluster_is_sent_no_code_and_must_have_the_same_version():
    plug_in()
    call = calls.packed(getattr, registry.find("metric", "brightness"), "version")

    def answer():
        return calls.unpacked(pickle.loads(call), "w").value

    assert b"shown" not in call
    assert answer() == 1
    plug_in(2)
    with pytest.raises(ontolens.ClusterError, match="worker w has version 2 of the metric 'brightness', and this"):
        answer()
    unplug()
    with pytest.raises(OntolensError, match="worker w has no copy of the metric"):
        answer()


def test_a_new_built_in_metric_is_measured_with_no_new_version(chips, monkeypatch):
    chips.measure()
    monkeypatch.setattr(metrics, "_METRICS", [*metrics._METRICS, Metric(lambda scene: 0.5, {"eloLow": "a half"})])
    monkeypatch.setattr(metrics, "NAMES", [*metrics.NAMES, "eloLow"])
    assert chips.measure().measured == 4
    assert list(values_of(chips, "ol:eloLow").values()) == [0.5] * 4


def test_an_outside_file_is_described_by_the_latest_version(chips):
    shutil.copy("chips/c.png", "copy.png")
    for version in (1, 2):
        plug_in(version)
        chips.add(descriptor="level")
        assert chips.search("copy.png")[0].distance == 0


def test_another_length_than_the_stored_one_is_refused(chips):
    register_descriptor("rows", version=1)(lambda picture: picture.grey.mean(axis=1))
    chips.add(descriptor="rows")
    chips.edit(["a", "b"], {"site": "A"})
    Image.fromarray(noise(9, 50)).save("large.png")
    queries = write("queries.csv", "file,site\nlarge.png,A\n")
    for call in (chips.add, chips.search, lambda _: chips.evaluate("site", queries=queries)):
        with refused(chips, "large.png: The descriptor 'rows' gave 50 numbers, and 48 for other images"):
            call("large.png")


def test_a_mended_descriptor_keeps_nothing_of_the_faulty_one(chips):
    vectors = iter([[7, 7], [8, 8], [np.nan, 0]])
    register_descriptor("level", version=1)(lambda picture: next(vectors))
    with refused(chips, "gave NaN"):
        chips.add(descriptor="level")
    unplug()
    plug_in()
    chips.add(descriptor="level")
    assert_levels(chips)


def test_what_a_missing_metric_lacks_is_told(chips):
    plug_in()
    chips.measure()
    unplug()
    chips.add(save_noise("new.png", 9))
    chips.measure()
    assert chips.outdated() == ["No :brightness is known for 1 image. Run `ontolens measure` with its plug-in."]


def test_an_export_brings_no_values_of_another_version(chips):
    plug_in()
    chips.measure()
    chips.export("all.ttl")
    plug_in(2)
    with Collection("other", create=True) as other:
        other.add("chips/a.png")
        other.measure()
        other.add(table="all.ttl")
        other.measure()
        assert sorted(brightness(other, 2).values()) == pytest.approx(sorted(MEANS.values()))


def test_the_report_and_predictions_work_with_and_without_the_plugins(ripples):
    def fit():
        ripples.rate(figures="figures")
        return next(line for line in Path("figures/metric-fits.csv").read_text().splitlines() if "Brightness" in line)

    plug_in()
    ripples.add(descriptor="level")
    ripples.rate(write("votes.csv", "left,right,choice\n" + "".join(f"c{n},c{n + 1},right\n" for n in range(5))))
    computed = fit()
    ripples.measure()
    unplug()
    assert fit() == computed
    ripples.predict("strength")
    assert len(values_of(ripples, ":strengthPredicted")) == 30
