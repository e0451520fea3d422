"""Whatever happens to `cache/`, the answers stay right."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import save_noise

from ontolens import Collection, cache
from ontolens.adding.pending import Pending
from ontolens.cache import generations, vectors
from ontolens.cache.kept_files import kept_file
from ontolens.cache.memo import Memo

FILTERS = ("?image :depth ?d FILTER(?d > 2)", "SELECT ?image { ?image :depth ?d } GROUP BY ?image HAVING(MAX(?d) > 2)")
CACHE = Path("collection/cache")


def overwrite(file, start=0.0, share=1.0):
    size = file.stat().st_size
    with file.open("r+b") as opened:
        opened.seek(int(start * size))
        opened.write(b"\x3f" * int(share * size))


def to_folder(file):
    file.unlink()
    file.mkdir()


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda file: file.write_bytes(b""),
    "overwritten": overwrite,
    "scratched": lambda file: overwrite(file, 0.5, 0.3),
    "a folder": to_folder,
}
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


def cached_files():
    return sorted(file for file in CACHE.rglob("*") if file.is_file())


@pytest.fixture
def cloud(collection, monkeypatch):
    """Enough for every kind of generation: columns, the graph, the matrix and both its indexes."""
    monkeypatch.setattr(vectors, "LEAST_SKETCHED", 0)
    monkeypatch.setattr(vectors, "LEAST_APPROXIMATED", 0)
    points = np.float32(np.random.default_rng(0).normal(size=(1200, 64)) * 0.8 ** np.arange(64))
    collection.add_vectors(map(str, range(1200)), points, {"depth": [n % 7 for n in range(1200)]})
    return collection


def answers(collection):
    exact = [collection.search("5", where=where) for where in FILTERS]
    return [[(hit.name, hit.distance) for hit in hits] for hits in [*exact, collection.search("5", approximate=True)]]


@pytest.fixture
def builds(monkeypatch):
    made, build = [], generations._build
    monkeypatch.setattr(generations, "_build", lambda *given: made.append(given[1:]) or build(*given))
    return made


@each_damage
def test_damage_while_it_is_open(cloud, damage):
    expected = answers(cloud)
    assert {file.parent.name for file in cached_files()} >= {"matrix", "approximate"}
    assert list(CACHE.glob("*/sketch/*/[0-9]*"))
    for file in cached_files():
        damage(file)
    assert answers(cloud) == expected
    cloud.add_vectors(["far"], [[100.0] * 64], {"depth": [5]})
    assert answers(cloud)[:2] == expected[:2]


def test_any_one_file_may_be_damaged(points):
    def found():
        with Collection("collection") as reopened:
            return [[hit.name for hit in reopened.search("p0", where=where)] for where in FILTERS]

    expected, number = found(), 0
    while number < len(files := [file for file in cached_files() if file.suffix not in (".sst", ".lock")]):
        overwrite(files[number], 0.5, 0.5)
        assert found() == expected, files[number]
        number += 1
    assert number > 5


def test_deleted_in_the_middle_of_a_build(cloud, monkeypatch):
    expected, inherit = answers(cloud)[:2], generations.inherit
    cloud.add_vectors(["far"], [[100.0] * 64])
    monkeypatch.setattr(vectors, "inherit", lambda earlier, path: (inherit(earlier, path), path.unlink()))
    assert answers(cloud)[:2] == expected


def test_a_store_that_is_swept_each_time_it_is_found(points):
    def use(store):
        if store.is_relative_to(points.path):
            shutil.rmtree(store)
        return len(list(store.iterdir()))

    with points._workspace.read() as view:
        assert view.with_graph(use)


def test_no_room_anywhere(cloud, monkeypatch):
    expected = answers(cloud)
    shutil.rmtree(CACHE)
    CACHE.touch()
    monkeypatch.setattr(generations, "spare_caches", lambda _: [])
    with Collection("collection") as reopened:
        assert [
            (hit.name, hit.distance) for hit in reopened.search("5", where=FILTERS[0], approximate=True)
        ] == expected[0]


def test_another_layout_is_never_read(cloud, builds, monkeypatch):
    expected, count = answers(cloud), len(builds)
    with closing(Memo(CACHE, "memo", 2)) as memo:
        memo.put([("key", b"old")])
        kept_file(CACHE / "kept", "key", lambda: b"old")
        monkeypatch.setattr(cache, "LAYOUT", cache.LAYOUT + 1)
        assert (memo.get("key"), kept_file(CACHE / "kept", "key", lambda: b"new")) == (None, b"new")
    cloud.edit("0", {"note": "So that the old generations could be built on."})
    with Collection("collection") as reopened:
        assert answers(reopened) == expected
    assert [base for _, base in builds[count:]] == [None] * count
    assert len(list(CACHE.glob("*/matrix/*"))) == 1


def refuse(*_):
    raise PermissionError(1, "Operation not permitted")


@pytest.mark.parametrize(
    "utime",
    [refuse, lambda *_: None, lambda path, times, real=os.utime: real(path, (0, times[1] // 86400 * 86400 + 3600))],
    ids=["refused", "ignored", "rounded"],
)
def test_where_times_and_links_cannot_be_set(cloud, builds, monkeypatch, utime):
    monkeypatch.setattr(os, "utime", utime)
    monkeypatch.setattr(os, "link", refuse)
    expected = answers(cloud)[:2]
    cloud.add_vectors(["far"], [[100.0] * 64], {"depth": [5]})
    builds.clear()
    assert answers(cloud)[:2] == expected
    assert all(base and path.is_relative_to(cloud.path) for path, base in builds)
    builds.clear()
    with Collection("collection") as reopened:
        assert (answers(reopened)[:2], builds) == (expected, [])
    for file in CACHE.glob("*/matrix/*"):
        overwrite(file)
    with Collection("collection") as reopened:
        assert answers(reopened)[:2] == expected


@each_damage
@pytest.mark.parametrize("is_open", [False, True])
def test_a_damaged_memo_gives_no_wrong_row(damage, is_open):
    rows = {f"key{n}": (f"key{n}", n / 3, bytes([n]) * 9000) for n in range(20)}
    with closing(Memo(Path("cache"), "memo", 3)) as memo:
        memo.put(rows.values())
        if not is_open:
            memo.close()
        damage(Path("cache/memo.sqlite"))
        assert set(memo.get_all(rows)) <= set(rows.values())
        memo.put(rows.values())
        assert set(memo.get_all(rows)) == set(rows.values())
        memo.clear()
    with closing(Memo(Path("cache"), "memo", 3)) as memo:
        memo.put([row := ("new", float("nan"), b"")])
        assert memo.get(row[0])[2] == b""


@pytest.mark.parametrize("mishap", ["deleted", "altered"])
def test_add_stores_true_vectors_whatever_happens_to_those_that_wait(chips, monkeypatch, mishap):
    def put_and_spoil(self, rows):
        monkeypatch.setattr(Pending, "put", Memo.put)
        if mishap == "deleted":
            shutil.rmtree(CACHE)
        self.put(rows)
        if mishap == "altered":
            with closing(sqlite3.connect(CACHE / "pending.sqlite")) as other, other:
                assert other.execute("UPDATE memo SET cell3 = zeroblob(length(cell3))").rowcount == 1

    monkeypatch.setattr(Pending, "put", put_and_spoil)
    assert chips.add(save_noise("copies/twin.png", 0)).added == 1
    assert chips.search("twin")[0].distance == 0


@each_damage
def test_a_damaged_kept_file_is_made_again(damage):
    whole = bytes(range(200))
    kept_file(Path("kept"), "key", lambda: whole)
    assert kept_file(Path("kept"), "key", bytes) == whole
    damage(*Path("kept").iterdir())
    assert kept_file(Path("kept"), "key", lambda: b"again") == b"again"


@each_damage
def test_a_damaged_thumbnail_is_made_again(chips, damage):
    whole = chips.picture("a")
    damage(*CACHE.glob("thumbnails/*"))
    assert chips.picture("a") == whole
