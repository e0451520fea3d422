import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import pytest
from helpers import save_noise, write

from ontolens import Collection, OntolensError

PLANNED = "?image ol:view ol:Dorsal"
UNPLANNED = "?image ol:view ?view BIND(STR(?view) AS ?text) FILTER(STRENDS(?text, 'Dorsal'))"
FILTERS = (PLANNED, UNPLANNED)


def answers(collection):
    return [[hit.name for hit in collection.search(vector=[0, 0], where=where, k=2)] for where in FILTERS]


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
    Path("other").mkdir()
    with closing(sqlite3.connect("other/collection.sqlite")) as connection:
        connection.execute("CREATE TABLE stamps (country)")
    with pytest.raises(OntolensError, match="not an ontolens collection"):
        Collection("other", create=True)


@pytest.mark.parametrize("has_log", [False, True])
def test_a_newer_format_is_refused_untouched(points, cli, has_log):
    points.close()
    with closing(sqlite3.connect("collection/collection.sqlite")) as connection:
        connection.executescript(
            """PRAGMA user_version = 2; PRAGMA writable_schema = ON;
            UPDATE sqlite_schema SET sql = sql || ' IN WORDS YET UNKNOWN' WHERE name = 'core'"""
        )
        shutil.copytree("collection", "logged")

    def contents():
        return {file: file.read_bytes() for file in folder.rglob("*") if not file.name.endswith("-shm")}

    folder = Path("logged" if has_log else "collection")
    before = contents()
    assert len(before) == 1 + has_log
    for command in (["info", folder], ["add", folder, save_noise("a.png", 0)], ["backup", folder, "copy"]):
        assert "has format 2, from a newer ontolens" in cli(*command, status=1).err
    assert contents() == before


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree, partial(shutil.copytree, copy_function=shutil.copy)])
def test_a_collection_travels_with_its_images(carry):
    for seed, name in enumerate("abc"):
        save_noise(f"here/chips/{name}.png", seed)
    table = write("here/labels.csv", "file,view\nchips/a.png,dorsal\nchips/b.png,dorsal\nchips/c.png,ventral")
    with Collection("here/collection", create=True) as collection:
        collection.add(table=table)
        expected = [[(hit.name, hit.distance) for hit in collection.search("c", where=each)] for each in FILTERS]
    carry("here", "far/away")
    shutil.rmtree("here", ignore_errors=True)
    with Collection("far/away/collection") as moved:
        assert [[(hit.name, hit.distance) for hit in moved.search("c", where=each)] for each in FILTERS] == expected
        assert moved.check().problems == []
        assert all(hit.path.is_file() for hit in moved.search("c"))
        assert moved.add(table="far/away/labels.csv").unchanged == 3
        assert moved.withdraw("far/away/labels.csv") == 3


def test_a_collection_that_moved_alone_finds_its_images_again(chips):
    chips.edit("a", {"view": "dorsal"})
    chips.close()
    Path("far").mkdir()
    with Collection(shutil.move("collection", "far")) as moved:
        assert len(moved.search("a")) == 3
        assert len(moved.check().problems) == 4
        assert moved.add("chips").moved == 4
        assert (moved.check().problems, moved.names(has="view=dorsal")) == ([], ["chips/a.png"])


def test_many_start_one_collection_at_once():
    def start(number):
        barrier.wait()
        with Collection(f"new{number // 4}", create=True) as collection:
            collection.add_vectors([str(number)], [[number, 0]])

    barrier = threading.Barrier(4, timeout=60)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, range(24)))
    for number in range(6):
        with Collection(f"new{number}") as collection:
            assert len(collection) == 4


def test_readers_beside_two_writers_see_whole_revisions(collection):
    """Each write moves a pair of images and gives both a new depth, so an answer shows if it is of one revision."""
    writer = """import sys
from ontolens import Collection
with Collection("collection") as shared:
    for n in range(1, 26):
        shared.add_vectors([sys.argv[1] + "1", sys.argv[1] + "2"], [[n, 0], [0, n]], {"depth": [n, n]})
        sys.stdin.readline()
"""

    def read(where):
        seen = [(0, 0)]
        with Collection("collection") as own:
            while seen[-1] != (25, 25):
                hits = {hit.name: hit for hit in own.search(vector=[0, 0], where=where)}
                assert all(hit.distance == hit.annotations["depth"] for hit in hits.values())
                assert (hits["a1"].distance, hits["b1"].distance) == (hits["a2"].distance, hits["b2"].distance)
                seen.append((hits["a1"].distance, hits["b1"].distance))
                assert not any(each.poll() for each in writers)
                if where == filters[-1]:  # The slow readers set the pace, and are overtaken as they read.
                    for each in writers:
                        with suppress(BrokenPipeError):
                            each.stdin.write(b"\n\n")
        assert seen == sorted(seen)

    filters = ["?image :depth ?d FILTER(?d >= 0)", *["SELECT ?image { ?image :depth ?d } GROUP BY ?image"] * 2]
    collection.add_vectors(["a1", "a2", "b1", "b2"], [[0, 0]] * 4, {"depth": [0] * 4})
    with ExitStack() as stack:
        commands = ([sys.executable, "-c", writer, name] for name in "ab")
        writers = [stack.enter_context(subprocess.Popen(each, stdin=subprocess.PIPE, bufsize=0)) for each in commands]
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(read, filters))


def test_writes_that_span_many_batches(collection, monkeypatch):
    monkeypatch.setattr("ontolens.batches.AT_ONCE", 110)
    monkeypatch.setattr("ontolens.adding.given_vectors._VECTORS_AT_ONCE", 70)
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
