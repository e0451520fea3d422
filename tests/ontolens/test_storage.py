import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from helpers import write

from ontolens import Collection, OntolensError

PLANNED = "?image ol:view ol:Dorsal"
UNPLANNED = "?image ol:view ?view BIND(STR(?view) AS ?text) FILTER(STRENDS(?text, 'Dorsal'))"


def answers(collection):
    return [[hit.name for hit in collection.search(vector=[0, 0], where=where, k=2)] for where in (PLANNED, UNPLANNED)]


def test_the_cache_catches_up_write_after_write(points):
    with Collection("collection") as other:
        for turn in range(6):
            other.edit("p1", {"view": ["dorsal", "ventral"][turn % 2]})
            other.add_vectors([f"far{turn}"], [[100, turn]], {"view": ["dorsal"]})
            assert answers(points) == [["p0", ["p1", "p2"][turn % 2]]] * 2
            assert len(points.names(where=UNPLANNED)) == 5 + turn - turn % 2
    assert len(list(Path("collection/cache/graph").iterdir())) == 1


@pytest.mark.parametrize("written_since", [False, True])
@pytest.mark.parametrize(
    "damage",
    [Path.unlink, lambda file: file.write_bytes(b""), lambda file: file.write_bytes(b"\xff" * file.stat().st_size)],
    ids=["deleted", "emptied", "overwritten"],
)
def test_a_damaged_cache_is_rebuilt(points, damage, written_since):
    expected = answers(points)
    if written_since:
        points.edit("p0", {"depth": 1})
    points.close()
    for file in filter(Path.is_file, list(Path("collection/cache").rglob("*"))):
        damage(file)
    with Collection("collection") as reopened:
        assert answers(reopened) == expected


def test_a_restored_backup_does_not_use_the_cache_of_another_history(points):
    points.close()
    shutil.copy("collection/collection.sqlite", "backup.sqlite")
    for name, position in (("near", 0.5), ("far", 50)):
        shutil.copy("backup.sqlite", "collection/collection.sqlite")
        with Collection("collection") as restored:
            restored.add_vectors([name], [[position, 0]], {"view": ["dorsal"]})
            assert answers(restored) == [["p0", "near" if name == "near" else "p2"]] * 2


def test_a_read_only_collection_can_be_searched(points, monkeypatch):
    expected = answers(points)
    points.close()
    shutil.rmtree("collection/cache")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with Collection("collection") as locked:
        assert answers(locked) == expected
        assert [path.name for path in Path("collection").iterdir()] == ["collection.sqlite"]
        with pytest.raises(OntolensError, match="read-only"):
            locked.remove("p0")


def test_processes_share_a_collection():
    script = """import sys
from ontolens import Collection
with Collection("shared", create=True) as shared:
    for n in range(15):
        name, vector = f"{sys.argv[1]}-{n}", [int(sys.argv[1]), n]
        shared.add_vectors([name], [vector], {"depth": [n]})
        where = f"?image :depth ?d {'OPTIONAL {}' if n % 3 else ''} FILTER(?d = {n})"
        best = shared.search(vector=vector, where=where, k=1)[0]
        assert (best.name, best.distance) == (name, 0)
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, str(n)]) for n in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    with Collection("shared") as shared:
        assert len(shared) == 45


def test_threads_share_a_handle(points):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: answers(points), range(12))) == [[["p0", "p2"]] * 2] * 12


def test_a_write_killed_before_its_commit_leaves_no_trace(points):
    script = """import os
from ontolens import Collection
from ontolens.storage.writer import Writer
finish = Writer.finish
Writer.finish = lambda *arguments: (finish(*arguments), os._exit(9))
Collection("collection").remove("p0", "p2")
"""
    before = points.info()
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert points.info() == before


def test_what_is_not_a_usable_collection(points):
    with pytest.raises(OntolensError, match="not a collection"):
        Collection("nowhere")
    write("junk/collection.sqlite", "not a database" * 20)
    with pytest.raises(OntolensError, match="not a database"):
        Collection("junk")
    points.close()
    with pytest.raises(OntolensError, match="closed"):
        points.info()
    with closing(sqlite3.connect("collection/collection.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(OntolensError, match="format 99"):
        Collection("collection")


def test_writes_that_span_many_batches(collection, monkeypatch):
    monkeypatch.setattr("ontolens.storage.writer._TERMS_AT_ONCE", 70)
    monkeypatch.setattr("ontolens.adding.given_vectors._AT_ONCE", 120)
    names, vectors = [f"é😀 {n}" for n in range(330, 0, -1)], [[n, 0.1] for n in range(330)]
    collection.add_vectors(names[:250], vectors[:250], {"depth": [n / 4 for n in range(250)]})
    vectors[130] = [130.25, 0.1]
    report = collection.add_vectors(names, vectors, {"depth": [n % 200 / 4 for n in range(330)]})
    assert (report.added, report.changed, report.unchanged) == (80, 1, 249)
    assert (report.annotations.added, report.annotations.withdrawn) == (130, 50)
    listed = [(each.name, each.annotations) for each in collection.browse(limit=None).images]
    order = [*range(130), *range(131, 250), 130, *range(250, 330)]  # A replaced vector gets a new row.
    assert listed == [(names[n], {"depth": n % 200 / 4}) for n in order]
    assert [hits[0].name for hits in collection.search(vector=vectors, k=1)] == names
