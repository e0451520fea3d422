import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from disks import small_disk
from helpers import refused, write

from ontolens import Collection


def test_a_backup_beside_the_collection_is_a_collection(chips, cli):
    chips.edit("a", {"view": "dorsal"})
    study = chips.study()
    study.judge(study.next_pair(), "left", "r1")
    report = json.loads(cli("backup", "collection", "monday", "--format", "json").out)
    assert (report["images"], report["files_out_of_reach"]) == (4, 0)
    assert [path.name for path in Path("monday").iterdir()] == ["collection.sqlite"]
    with Collection("monday") as backup:
        assert set(backup.graph()) == set(chips.graph())
        assert (backup.check().problems, backup.study().judged_by("r1")) == ([], 1)
        assert backup._workspace.database._connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_backup_from_elsewhere_is_put_back(chips, cli):
    assert "4 image files cannot be found" in cli("backup", "collection", "safe/monday").out
    chips.remove("a")
    chips.close()
    shutil.move("collection", "spoilt")
    shutil.copytree("safe/monday", "collection")
    with Collection("collection") as restored:
        assert (len(restored), restored.check().problems) == (4, [])


def test_a_backup_is_of_one_revision_and_waits_for_no_writer(points):
    with Collection("collection") as other, other._workspace.write("remove") as writer:
        writer.remove_images(writer.image_ids())
        assert points.backup("during").images == 6
    with Collection("during") as backup:
        assert (len(points), backup.names(has="view=dorsal")) == (0, ["p0", "p2", "p5"])


def test_a_backup_replaces_nothing(points):
    points.backup("monday")
    for folder, message in (("monday", "already holds"), ("collection", "already holds"), (write("f", ""), "a file")):
        with refused(points, message):
            points.backup(folder)


def test_a_killed_backup_is_no_collection(points):
    script = """import os
from ontolens import Collection
from ontolens.storage import backup
copy = backup._copy
backup._copy = lambda *given: (copy(*given), os._exit(9))
Collection("collection").backup("monday")
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert not Path("monday/collection.sqlite").exists()
    points.backup("monday")
    assert [path.name for path in Path("monday").iterdir()] == ["collection.sqlite"]


@pytest.mark.parametrize("room", [0, 50_000])
def test_a_backup_to_a_full_disk_leaves_nothing(points, room):
    with small_disk("disk") as disk:
        disk.fill(leaving=room)
        with refused(points, "monday cannot be written, since the disk is full"):
            points.backup("disk/monday")
        assert not Path("disk/monday").exists()


def test_a_damaged_collection_is_not_passed_off_as_a_backup(points, cli):
    points.close()
    with closing(sqlite3.connect("collection/collection.sqlite")) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'vectors'").fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with Path("collection/collection.sqlite").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "is damaged" in cli("backup", "collection", "monday", status=1).err
    assert not Path("monday").exists()
