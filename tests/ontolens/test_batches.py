"""Writes go a batch at a time, and the size of a batch must change nothing."""

import errno
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import save_noise, write

from ontolens import Collection, OntolensError
from ontolens.scratch import Shelf, Spool

RIPPLES = """:Deep a owl:Class ; owl:equivalentClass [ owl:onProperty :depth ; owl:someValuesFrom
    [ owl:onDatatype xsd:decimal ; owl:withRestrictions ( [ xsd:minExclusive 4 ] ) ] ] ."""


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("ontolens.batches.AT_ONCE", 3)
    monkeypatch.setattr("ontolens.scratch._BYTES_IN_MEMORY", 1024)
    monkeypatch.setattr("ontolens.storage.writer._MOST_REMEMBERED_TERMS", 5)


def table(rows, header="file,genus,species,depth,bottom type,day,note"):
    return write("labels.csv", "\n".join([header, *rows]))


def life_of_a_collection():
    """What each step reports, and then all that is known of each image."""
    for path in ("chips", "collection"):
        shutil.rmtree(path, ignore_errors=True)
    for n in range(11):
        save_noise(f"chips/{n}.png", n)
    Path("chips/broken.png").write_bytes(b"no picture")
    rows = [
        f"chips/{n}.png,G{n % 2},s{n % 4},{n}.5,{'Sand' if n % 3 else 'Odd'},{n + 5}/5/2024,{n if n < 4 else 'x'}"
        for n in range(11)
    ]
    again = "chips/0.png,G0,s0,,Coral,,late"
    with Collection("collection", create=True) as collection:
        reports = [collection.annotate(write("deep.ttl", RIPPLES))]
        reports += [collection.add("chips", table=table([*rows, again]), map={"genus,species": "ol:taxon"})]
        reports += [collection.measure()]
        collection.edit(["1", "9"], {"depth": 0})
        for old, new in (("0", "spare"), ("10", "0"), ("spare", "10")):  # The two lie in different batches.
            Path(f"chips/{old}.png").rename(f"chips/{new}.png")
        save_noise("chips/5.png", 99)
        reports += [collection.add("chips"), collection.measure()]
        reports += [collection.annotate(table(reversed([row.replace("Sand", "") for row in rows[1:9]])))]
        reports += [collection.add(descriptor="pixels")]
        collection.export("export.csv")
        reports += [collection.annotate("export.csv")]
        known = {
            name: (collection.details(name), collection.annotations(name, inferred=True), collection.search(name).hits)
            for name in collection.names()
        }
        return list(map(str, reports)), known


def test_the_size_of_a_batch_changes_nothing(request):
    reports, known = life_of_a_collection()
    assert "2 moved" in reports[3] and "nothing new" in reports[-1] and len(known) == 11
    request.getfixturevalue("small_batches")
    assert life_of_a_collection() == (reports, known)


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["1", "2", "3", "a", "b", "c", "d"], "1"),
        (["1", "2", "3", "4", "5", "6", "007"], "1"),
        (["1,250", "1,500", "1,750", "2", "2", "2", "0,5"], 1.25),
        (["true", "false", "true", "true", "false", "true", "perhaps"], "true"),
        (["1/2/2024", "2/2/2024", "3/2/2024", "4/2/2024", "5/2/2024", "6/2/2024", "2/13/2024"], "2024-01-02"),
        (["1/1/2024", "2/2/2024", "3/3/2024", "4/4/2024", "5/5/2024", "6/6/2024", "2/3/2024"], "1/1/2024"),
    ],
)
def test_the_last_row_can_decide_how_the_first_is_read(collection, small_batches, cells, first):
    collection.add_vectors([f"p{n}" for n in range(7)], np.eye(7))
    collection.annotate(table([f"p{n};{cell}" for n, cell in enumerate(cells)], "name;value"))
    found = collection.annotations("p0")["value"]
    assert (found.isoformat() if hasattr(found, "isoformat") else found) == first


def test_a_fault_in_a_late_batch_stores_nothing(collection, small_batches):
    names = [f"p{n}" for n in range(7)]
    with pytest.raises(OntolensError, match="only once: p0"):
        collection.add_vectors([*names, "p0"], np.eye(8))
    assert len(collection) == 0
    collection.add_vectors(names, np.eye(7))
    with pytest.raises(OntolensError, match="row 8, column 'depth'"):
        collection.annotate(table([f"p{n},{n if n < 6 else 'deep'}" for n in range(7)], "name,depth"))
    assert collection.annotations("p0") == {}


def test_vectors_may_be_mapped_and_the_rest_generated(collection, small_batches):
    np.save("vectors.npy", np.arange(8, dtype=np.float16)[:, None] * [np.float16(1), np.float16(0)])
    tags = (["a", "b"] if n == 7 else "a" for n in range(8))
    collection.add_vectors((f"p{n}" for n in range(8)), np.load("vectors.npy", mmap_mode="r"), {"tag": tags})
    hits = collection.search("p6", k=2)
    assert {hit.name: (hit.distance, hit.annotations["tag"]) for hit in hits} == {"p5": (1, "a"), "p7": (1, ["a", "b"])}


def test_a_table_keeps_the_language_of_values_beyond_those_sampled(collection, monkeypatch):
    monkeypatch.setattr("ontolens.annotating.cells._SAMPLE", 2)
    collection.add_vectors([f"p{n}" for n in range(5)], np.eye(5))
    iris = [row["image"].value for row in collection.sparql("SELECT ?image { ?image a ol:Image } ORDER BY ?image")]
    collection.annotate(write("notes.ttl", "\n".join(f'<{iri}> :note "n{n}"@en .' for n, iri in enumerate(iris))))
    collection.export("export.csv")
    assert "nothing new" in str(collection.annotate("export.csv"))


def test_memory_does_not_grow_with_the_images(monkeypatch):
    monkeypatch.setattr("ontolens.batches.AT_ONCE", 200)
    monkeypatch.setattr("ontolens.scratch._BYTES_IN_MEMORY", 1024)
    monkeypatch.setattr("ontolens.storage.writer._MOST_REMEMBERED_TERMS", 500)

    def peak(size):
        labels = table((f"p{n},{n / 7},c{n},Sand" for n in range(size)), "name,depth,code,bottom type")
        vectors = np.ones((size, 2), np.float32)
        with Collection(f"of {size}", create=True) as collection:
            collection.add_vectors(["first"], vectors[:1], {"bottom type": ["Sand"]})
            tracemalloc.start()
            try:
                collection.add_vectors((f"p{n}" for n in range(size)), vectors, {"serial": iter(range(size))})
                collection.annotate(labels)
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    assert peak(8000) < 1.5 * peak(2000)


def test_scratch_containers_act_as_a_list_and_a_dictionary(small_batches):
    spool = Spool(str(n) * 500 for n in range(8))
    spool.extend(["end"])
    assert [a for a, b in zip(spool, spool, strict=True) if a == b] == [*(str(n) * 500 for n in range(8)), "end"]
    shelf = Shelf([("b", 1), ("a", 2), ("c", 3)])
    shelf["b"] = 4
    shelf.update([("a", 5), ("d", 6)], replace=False)
    assert (shelf.pop("c"), len(shelf), "c" in shelf, shelf.get("c")) == (3, 3, False, None)
    assert list(shelf.items()) == [("b", 4), ("a", 2), ("d", 6)]


def test_the_key_column_is_the_same_whatever_the_order_of_the_rows(collection, small_batches):
    collection.add_vectors([f"p{n}" for n in range(3)], np.eye(3))
    collection.annotate(table([f"p{n},p{other}" for n in range(3) for other in range(3)], "name,compared with"))
    assert collection.annotations("p0") == {"compared with": ["p0", "p1", "p2"]}


def test_a_full_temporary_folder_is_named(small_batches, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shelf = Shelf()
    shelf._connection.execute("PRAGMA max_page_count = 3")
    with pytest.raises(OntolensError, match=r"temporary folder cannot be written.*TMPDIR"):
        shelf["key"] = "x" * 100_000
    monkeypatch.setattr("tempfile.SpooledTemporaryFile.write", full)
    with pytest.raises(OntolensError, match=r"temporary folder cannot be written.*TMPDIR"):
        Spool(range(10))
