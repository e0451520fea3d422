"""Collections on disks that cannot be written: read-only, or full."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from disks import read_only_view, small_disk
from helpers import save_noise

from ontolens import Collection, OntolensError
from ontolens.cache import generations

FILTERS = ("?image ol:view ol:Dorsal", "SELECT ?image { ?image ol:view ol:Dorsal } GROUP BY ?image")


def answers(collection):
    return [[hit.name for hit in collection.search(vector=[0, 0], where=where, k=2)] for where in FILTERS]


@pytest.fixture
def disk():
    with small_disk("disk") as mounted:
        yield mounted


@pytest.mark.parametrize("left_out", ["", "*-shm", "cache"])
def test_read_only_media_with_a_leftover_log(points, disk, left_out):
    answers(points)
    points.edit("p1", {"view": "dorsal"})
    shutil.copytree("collection", "disk/collection", ignore=shutil.ignore_patterns(left_out))
    assert Path("disk/collection/collection.sqlite-wal").stat().st_size
    disk.lock()
    with Collection("disk/collection") as locked:
        assert answers(locked) == [["p0", "p1"]] * 2
        with pytest.raises(OntolensError, match="read-only"):
            locked.remove("p0")
        locked.backup("copy")
    with Collection("copy") as copy:
        assert answers(copy) == [["p0", "p1"]] * 2


def test_read_only_media_serve_their_own_cache(points, disk, monkeypatch):
    expected = answers(points)
    points.close()
    shutil.copytree("collection", "disk/collection")
    disk.lock()
    monkeypatch.setattr(generations, "_build", lambda *_: pytest.fail("The cache was built again."))
    with Collection("disk/collection") as locked:
        assert answers(locked) == expected


def test_pictures_and_checks_on_read_only_media(chips):
    expected = chips.picture("a")
    chips.close()
    shutil.rmtree("collection/cache")
    with read_only_view(Path.cwd(), "view"), Collection("view/collection") as locked:
        assert (locked.picture("a"), locked.check().problems) == (expected, [])
        assert len(locked.search(save_noise("outside.png", 9))) == 4


def test_without_the_right_to_write(points, monkeypatch):
    """For where nothing can be mounted."""
    expected = answers(points)
    points.close()
    monkeypatch.setattr(os, "access", lambda *_: False)
    with Collection("collection") as locked:
        assert answers(locked) == expected
        assert not list(Path("collection").glob("collection.sqlite-*"))
        with pytest.raises(OntolensError, match="read-only"):
            locked.remove("p0")


def test_a_read_only_reader_follows_the_owners_writes(points):
    points.close()
    with read_only_view("collection", "view"), Collection("view") as locked:
        for view, second in (("dorsal", "p1"), ("ventral", "p2"), ("dorsal", "p1")):
            with Collection("collection") as owner:
                owner.edit("p1", {"view": view})
            assert answers(locked) == [["p0", second]] * 2
        with (
            pytest.raises(OntolensError, match="changed while it was being read"),
            locked._workspace.read(),
            Collection("collection") as owner,
        ):
            owner.add_vectors(map(str, range(500)), [[9, 9]] * 500)
        assert len(locked) == 506


@pytest.mark.parametrize("is_from_another_version", [False, True])
@pytest.mark.parametrize("room", [0, 40_000])
def test_a_handle_outlasts_a_full_disk(points, disk, room, is_from_another_version):
    expected = answers(points)
    points.close()
    if is_from_another_version:
        with closing(sqlite3.connect("collection/collection.sqlite")) as connection, connection:
            connection.execute("DELETE FROM settings WHERE key = 'vocabulary'")
            connection.execute("DELETE FROM triples WHERE source IN (SELECT id FROM sources WHERE kind = 'vocabulary')")
    shutil.copytree("collection", "disk/collection", ignore=shutil.ignore_patterns("cache"))
    disk.fill(leaving=room)
    with Collection("disk/collection") as cramped:
        assert answers(cramped) == expected
        with pytest.raises(OntolensError, match="disk is full"):
            cramped.edit("p1", {"view": "dorsal"})
        assert answers(cramped) == expected
        disk.free()
        cramped.remove("p2")
        assert answers(cramped) == [["p0", "p5"]] * 2
