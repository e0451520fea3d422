import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import noise, refused, save_noise, write
from PIL import Image

from ontolens import Collection
from ontolens.images import describing


def counts(report):
    return report.added, report.changed, report.moved, report.unchanged


@pytest.fixture
def described(monkeypatch):
    """The names of the files that were decoded for describing."""
    names, read = [], describing.read_image
    monkeypatch.setattr(describing, "read_image", lambda path, *part: names.append(path.name) or read(path, *part))
    return names


def test_adding_again_by_any_route_changes_nothing(chips, described):
    revision = chips.info().revision
    Path("link").symlink_to("chips")
    assert counts(chips.add("chips", "link", Path("chips/a.png").resolve())) == (0, 0, 0, 4)
    assert (described, chips.info().revision) == ([], revision)


def test_only_changed_and_new_files_are_described(chips, described):
    chips.edit("a", {"site": "North"})
    save_noise("chips/a.png", 1)
    save_noise("chips/e.png", 7)
    os.utime("chips/c.png", (1, 1))
    assert counts(chips.add("chips")) == (1, 1, 0, 3)
    assert described == ["a.png", "e.png"]
    best = chips.search("b")[0]
    assert (best.name, best.distance, best.annotations) == ("chips/a.png", 0, {"site": "North"})


def test_a_moved_file_keeps_its_annotations_and_a_copy_is_new(chips):
    chips.edit("a", {"site": "North"})
    Path("sorted").mkdir()
    shutil.move("chips/a.png", "sorted/renamed.png")
    shutil.copy("chips/b.png", "sorted/b.png")
    assert counts(chips.add("sorted")) == (1, 0, 1, 0)
    save_noise("chips/a.png", 9)
    chips.add("chips")
    assert chips.names(has="site=North") == ["sorted/renamed.png"]
    assert len(chips) == 6


def test_the_same_name_in_two_places_is_two_images(chips):
    save_noise("2024/chips/a.png", 9)
    chips.add(table=write("2024/labels.csv", "file,site\nchips/a.png,South\n"))
    assert chips.names(has="site") == ["2024/chips/a.png"]
    assert len(chips) == 5


def test_a_collection_moves_with_its_images(chips):
    chips.close()
    Path("élsewhere").mkdir()
    for folder in ("chips", "collection"):
        shutil.move(folder, "élsewhere")
    with Collection("élsewhere/collection") as moved:
        assert all(hit.path.is_file() for hit in moved.search("a"))
        assert counts(moved.add("élsewhere/chips")) == (0, 0, 0, 4)


def test_bad_files_in_a_folder_are_listed_and_litter_is_not(collection):
    save_noise("chips/good.PNG", 0)
    Path("chips/cut.png").write_bytes(save_noise("whole.png", 1).read_bytes()[:900])
    for name in ("text.png", "._good.png", ".DS_Store", "Thumbs.db", "__MACOSX/x.png", "notes.txt"):
        write(f"chips/{name}", "not an image")
    table = write("labels.csv", "image,site\ngood,A\ncut,B\ntext,C\n")
    report = collection.add("chips", table=table)
    assert sorted(Path(fault.split()[0]).name for fault in report.failed) == ["cut.png", "text.png"]
    assert collection.names() == collection.names(has="site=A") == ["chips/good.PNG"]
    assert "1 file with no image extension: .txt" in str(report)


def test_a_named_file_that_is_unreadable_changes_nothing(chips):
    Path("cut.png").write_bytes(save_noise("new.png", 8).read_bytes()[:900])
    with refused(chips, r"cut\.png cannot be read"):
        chips.add("new.png", "cut.png")
    with refused(chips, r"cut\.png cannot be read"):
        chips.add(table=write("labels.csv", "file\nnew.png\ncut.png\n"))


def test_a_bad_table_is_found_before_any_image_is_described(chips, described):
    save_noise("new.png", 8)
    with refused(chips, r"labels\.csv, row 3: 'gone\.png' names no file"):
        chips.add(table=write("labels.csv", "file,site\nnew.png,A\ngone.png,B\n"))
    assert described == []


def test_auto_says_what_it_chose_and_keeps_to_it(collection):
    disc = np.hypot(*np.mgrid[-30:30, -30:30]) < 18
    Image.fromarray(disc).save("disc.png")
    assert "Descriptor: shape, because" in str(collection.add("disc.png"))
    assert collection.add([save_noise(f"{n}.png", n) for n in range(5)]).descriptor == "shape"


def test_auto_takes_a_sonar_swath_for_texture(collection):
    swath = np.where(np.hypot(*np.mgrid[-30:30, -30:30]) < 18, -20, np.nan)
    tifffile.imwrite("swath.tif", swath.astype(np.float32))
    assert collection.add("swath.tif", scale="db").descriptor == "texture"


def test_adding_images_never_changes_a_distance(chips):
    before = {hit.name: hit.distance for hit in chips.search("a")}
    chips.add([save_noise(f"{n}.png", n) for n in range(20, 25)])
    assert before.items() <= {hit.name: hit.distance for hit in chips.search("a")}.items()


def test_another_descriptor_applies_to_every_image(chips):
    chips.edit("a", {"site": "North"})
    chips.search("a")
    assert counts(chips.add(save_noise("e.png", 7), descriptor="pixels")) == (1, 4, 0, 0)
    best = chips.search(Image.fromarray(noise(0)))[0]
    assert (best.name, best.distance, best.annotations) == ("chips/a.png", 0, {"site": "North"})


def test_texture_is_described_at_one_ground_resolution(collection):
    Path("other").mkdir()
    Image.fromarray(noise(0)).save("coarse.png")
    Image.fromarray(noise(0).repeat(2, 0).repeat(2, 1)).save("other/fine.png")
    collection.add("coarse.png", pixel_size=5)
    collection.add("coarse.png", pixel_size=0.1)
    assert "pixel size of 1 image is unknown" in str(collection.add("other/fine.png"))
    assert collection.search("coarse")[0].distance > 0.5
    collection.add("other/fine.png", pixel_size=0.05)
    assert collection.search("coarse")[0].distance == pytest.approx(0, abs=1e-4)
    assert "1 new image the pixel size" in str(collection.add(save_noise("other/next.png", 1)))
    assert collection.annotations("next") == {"ol:pixelSize": 0.05}
    with refused(collection, "in metres"):
        collection.add("other/fine.png", pixel_size=5)


def test_floats_need_a_scale_and_share_one_reference(collection):
    amplitude = np.random.default_rng(0).exponential(1, (40, 40)).astype(np.float32)
    Path("sonar").mkdir()
    for name, gain in (("a", 1), ("b", 0.1)):
        tifffile.imwrite(f"sonar/{name}.tif", amplitude * gain)
    with refused(collection, "--scale linear, db or display; they look like linear"):
        collection.add("sonar")
    collection.add("sonar", scale="linear", descriptor="pixels")
    tifffile.imwrite("sonar/c.tif", amplitude * 0.1)
    collection.add("sonar")
    assert [hit.distance for hit in collection.search("b")] == pytest.approx([0, 20 / 50], abs=0.08)
    tifffile.imwrite("outside.tif", amplitude)
    assert collection.search("outside.tif")[0].distance == 0


def test_every_page_of_a_tiff_is_an_image(collection):
    with tifffile.TiffWriter("stack.tif") as tiff:
        tiff.write(noise(0))
        tiff.write(noise(0)[::2, ::2], subfiletype=1)
        tiff.write(noise(1))
    collection.add(table=write("labels.csv", "file,site\nstack.tif,A\n"))
    assert collection.names(has="site=A") == ["stack.tif#1", "stack.tif#2"]
    assert collection.search(Image.fromarray(noise(1)))[0].name == "stack.tif#2"
    assert collection.search("stack#2")[0].name == "stack.tif#1"


def test_workers_give_the_same_vectors_and_need_no_main_guard(collection):
    for seed in range(220):
        save_noise(f"many/{seed}.png", seed)
    script = write("script.py", "from ontolens import Collection\nCollection('collection').add('many')\n")
    subprocess.run([sys.executable, script], check=True)
    best = collection.search(Image.fromarray(noise(137)))[0]
    assert (len(collection), best.name, best.distance) == (220, "many/137.png", 0)


def test_images_and_own_vectors_do_not_mix(chips):
    with refused(chips, "collection of their own"):
        chips.add_vectors(["x"], [[0.0]])
    with Collection("own", create=True) as own:
        own.add_vectors(["x"], [[0.0]])
        with refused(own, "own vectors"):
            own.add("chips")


def test_a_missing_extra_names_its_install_command(chips, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with refused(chips, r'pip install ".\[deep\]"'):
        chips.add(descriptor="deep")


@pytest.mark.skipif(not find_spec("transformers"), reason="the deep extra is not installed")
def test_deep_runs_outside_this_process(chips):
    chips.add(descriptor="deep")
    hits = chips.search(Image.fromarray(noise(2)))
    assert (hits[0].name, chips.info().dimension) == ("chips/c.png", 989)
    assert hits[0].distance < 1e-4 < 0.01 < hits[1].distance <= 2
    assert "torch" not in sys.modules


def test_remove_takes_annotations_but_leaves_files(chips):
    chips.edit("a", {"site": "North"})
    with refused(chips, "'zz' names no file"):
        chips.remove("a", "zz")
    assert chips.remove("a", "chips/b.png") == 2
    assert [hit.name for hit in chips.search("c")] == ["chips/d.png"]
    assert counts(chips.add("chips")) == (2, 0, 0, 2)
    assert chips.annotations("a") == {}


def test_remove_by_filter_is_not_misled_by_a_path_that_equals_a_name(chips, monkeypatch):
    chips.add(save_noise("2024/chips/a.png", 9).parent)
    chips.edit("chips/a.png", {"site": "North"})
    monkeypatch.chdir("2024")
    with refused(chips, "Say what to remove"):
        chips.remove(has=[])
    assert chips.remove(has="site=North") == 1
    assert chips.names() == ["2024/chips/a.png", "chips/b.png", "chips/c.png", "chips/d.png"]


@pytest.mark.parametrize("scale", ["linear", "db", "display"])
def test_an_outside_copy_of_an_8_bit_image_is_at_distance_zero_on_any_scale(chips, scale):
    chips.add("chips", scale=scale)
    best = chips.search(Image.fromarray(noise(1)))[0]
    assert (best.name, best.distance) == ("chips/b.png", 0)


def test_an_interrupted_add_stores_nothing_and_resumes(collection, described, monkeypatch):
    for seed in range(100):
        save_noise(f"chips/{seed}.png", seed)
    read = describing.read_image

    def interrupted(path, *part):
        if len(described) == 90:
            raise KeyboardInterrupt
        return read(path, *part)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(describing, "read_image", interrupted)
        collection.add("chips")
    assert len(collection) == 0
    described.clear()
    assert collection.add("chips").added == 100
    assert len(described) < 50


def test_a_table_speaks_of_the_batch_it_is_added_with(collection):
    for day in (1, 2):
        save_noise(f"day{day}/chips/a.png", day)
        collection.add(f"day{day}/chips", table=write(f"day{day}.csv", f"file,day\na.png,{day}\n"))
    assert [collection.annotations(f"day{day}/chips/a") for day in (1, 2)] == [{"day": 1}, {"day": 2}]
    with refused(collection, "could be chips/a.png, day2/chips/a.png"):
        collection.annotate(write("notes.csv", "file,note\nchips/a.png,which\n"))


def test_annotations_follow_renumbered_files(chips):
    chips.annotate(write("labels.csv", "file,was\n" + "".join(f"{name}.png,file {name}\n" for name in "abcd")))
    for old, new in ("de", "cd", "bc", "ab"):
        shutil.move(f"chips/{old}.png", f"chips/{new}.png")
    save_noise("chips/a.png", 9)
    assert counts(chips.add("chips")) == (1, 0, 4, 0)
    assert [chips.annotations(name).get("was") for name in "abcde"] == [None, "file a", "file b", "file c", "file d"]
    shutil.move("chips/b.png", "chips/c.png")
    with refused(chips, "now holds the picture that was chips/b.png"):
        chips.add("chips")
    chips.remove("c")
    chips.add("chips")
    assert chips.annotations("c") == {"was": "file a"}


def test_a_bad_file_may_take_the_place_of_one_that_moved(chips):
    chips.edit("a", {"site": "North"})
    shutil.move("chips/a.png", "chips/e.png")
    write("chips/a.png", "not an image")
    report = chips.add("chips")
    assert (counts(report), len(report.failed)) == ((0, 0, 1, 3), 1)
    assert chips.names(has="site=North") == ["chips/e.png"]
