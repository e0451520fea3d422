import builtins
import io
import json
import os
import pickle
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import dask
import numpy as np
import pytest
from clusters import RealCluster
from distributed import Client
from helpers import refused, save_noise, write
from surveys import save_geotiff, save_xtf, speckle

from ontolens import Collection
from ontolens.adding import pending
from ontolens.cluster import ClusterError, calls, connection, shards, spreading, unload
from ontolens.measuring import computing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The tests end workers by their process group")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with RealCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def cluster(shared):
    """Two workers of two threads, which hold no vectors."""
    shared.start_workers(2 - len(shared.workers), threads=2)
    unload(shared.client)
    return shared


@pytest.fixture
def impatient(monkeypatch):
    """Call it once the cluster is beyond hope."""
    return lambda: monkeypatch.setattr(connection, "PATIENCE", 1.0)


@pytest.fixture
def submitted(monkeypatch):
    """The function and the arguments of each task."""
    tasks, submit = [], connection.Cluster.submit
    monkeypatch.setattr(
        connection.Cluster, "submit", lambda self, *task, **how: tasks.append(task) or submit(self, *task, **how)
    )
    return tasks


def save_chips(count):
    for seed in range(count):
        save_noise(f"chips/{seed}.png", seed)


def content(path):
    """All that a collection holds of its images, by name."""
    with closing(sqlite3.connect(Path(path, "collection.sqlite"))) as database:
        images = "SELECT images.*, row, made_from, dark, light, data FROM images JOIN vectors ON image = id ORDER BY id"
        triples = """SELECT s.text, p.text, o.text FROM triples JOIN terms s ON s.id = subject
            JOIN terms p ON p.id = predicate JOIN terms o ON o.id = object WHERE active ORDER BY 1, 2, 3"""
        return database.execute(images).fetchall(), database.execute(triples).fetchall()


def made_locally(measured=True):
    with Collection("local", create=True) as local:
        local.add("chips", descriptor="texture")
        if measured:
            local.measure()
    return content("local")


def after(count, action, monkeypatch):
    """Act once that many replies have come."""
    replies, reply = [], connection.Cluster.reply

    def counted(self, task):
        replies.append(task)
        if len(replies) == count + 1:
            action()
        return reply(self, task)

    monkeypatch.setattr(connection.Cluster, "reply", counted)


# Adding and measuring


def test_the_collection_is_the_one_that_a_local_run_gives(cluster, cli, submitted):
    save_chips(30)
    Path("chips/cut.png").write_bytes(Path("chips/0.png").read_bytes()[:900])
    save_geotiff("mosaic.tif", speckle(160, 200))
    save_xtf("line.xtf")
    said = {}
    for name, option in {"local": [], "remote": ["--cluster", cluster.address]}.items():
        said[name] = [
            cli("add", name, "chips", "--descriptor", "texture", *option, status=1),
            cli("add", name, "mosaic.tif", "line.xtf", "--chip", "10m", *option),
            cli("measure", name, *option),
        ]
    assert content("remote") == content("local")
    assert repr(said["remote"]).replace(" remote ", " local ") == repr(said["local"])  # Hints name the collection.
    assert "cut.png cannot be read" in said["remote"][0].err
    assert sum(len(task[2]) for task in submitted) == 2 * len(content("local")[0]) + 1
    assert cluster.listening_on() == {"127.0.0.1"}


def test_bad_input_is_refused_in_the_same_words(cluster, collection):
    save_geotiff("floats.tif", speckle().astype(np.float32) / 7, crs=None)
    with refused(collection, r"^\S*floats.tif holds float32 values"):
        collection.add("floats.tif", descriptor="texture", cluster=cluster.client)


def test_a_users_client_is_left_as_it_was_and_none_becomes_the_default(cluster, collection):
    save_chips(4)
    collection.add("chips", cluster=cluster.address)
    with pytest.raises(ValueError, match="No clients found"):
        Client.current()
    assert dask.config.get("scheduler", None) is None
    own = cluster.client.submit(abs, -2)
    assert collection.measure(cluster=cluster.client).measured == 4
    assert own.result() == 2


def test_a_killed_worker_loses_nothing(cluster, collection, monkeypatch):
    save_chips(60)
    after(3, lambda: cluster.kill_worker(min(cluster.workers)), monkeypatch)
    collection.add("chips", descriptor="texture", cluster=cluster.address)
    assert len(cluster.workers) == 1
    assert content("collection") == made_locally(measured=False)


def test_an_interrupted_run_resumes(cluster, cli, monkeypatch, submitted):
    def fail():
        raise ClusterError("Gone.")

    save_chips(40)
    monkeypatch.setattr(pending, "_KEPT_AT_ONCE", 1)
    monkeypatch.setattr(computing, "_KEPT_AT_ONCE", 1)
    for command in (["add", "remote", "chips", "--descriptor", "texture"], ["measure", "remote"]):
        with monkeypatch.context() as patch:
            after(10, fail, patch)
            cli(*command, "--cluster", cluster.address, status=1)
        submitted.clear()
        cli(*command, "--cluster", cluster.address)
        assert 0 < sum(len(task[2]) for task in submitted) == 30
    assert content("remote") == made_locally()


@contextmanager
def seeing(cluster, folder, other):
    """On every worker, one folder stands in for another, as if it were mounted there."""
    folder, other = str(Path(folder).resolve()), str(Path(other).resolve())

    def mount(dask_worker):
        def moved(real):
            return lambda path, *more, **how: real(
                str(path).replace(folder, other) if folder in str(path) else path, *more, **how
            )

        dask_worker.unmoved = io.open, os.stat
        builtins.open = io.open = moved(io.open)
        os.stat = moved(os.stat)

    def unmount(dask_worker):
        io.open, os.stat = dask_worker.unmoved
        builtins.open = io.open

    cluster.client.run(mount)
    try:
        yield
    finally:
        cluster.client.run(unmount)


@pytest.mark.parametrize("is_there", [False, True])
def test_a_worker_that_lacks_a_file_or_has_another_is_an_error(cluster, collection, is_there):
    save_chips(6)
    shutil.copytree("chips", "mounted")
    save_noise("mounted/3.png", 99) if is_there else Path("mounted/3.png").unlink()
    message = r"The worker tcp://127.0.0.1:\d+ does not see a file as this machine does.*chips/3.png"
    with seeing(cluster, "chips", "mounted"):
        with refused(collection, message):
            collection.add("chips", descriptor="texture", cluster=cluster.client)
        collection.add("chips", descriptor="texture")
        with refused(collection, message):
            collection.measure(cluster=cluster.client)
    collection.measure(cluster=cluster.client)
    assert content("collection") == made_locally()


@pytest.mark.parametrize("when", ["at the start", "later"])
def test_another_version_is_an_error(cluster, collection, monkeypatch, when):
    def change():
        theirs = calls._versions(True) | {"texture descriptor version": 0}
        monkeypatch.setattr(calls, "_versions", lambda on_images: theirs)

    save_chips(40)
    change() if when == "at the start" else after(1, change, monkeypatch)
    with refused(collection, r"The worker tcp://\S+ has texture descriptor version \d+, and this machine has 0"):
        collection.add("chips", descriptor="texture", cluster=cluster.client)


def test_a_worker_without_ontolens_is_an_error_even_if_it_joins_late(cluster, points, monkeypatch):
    write("bare/ontolens.py", "raise ModuleNotFoundError(\"No module named 'ontolens'\")")
    save_chips(100)
    bare = []

    def join():
        bare.extend(cluster.start_workers(1, threads=8, environment={"PYTHONPATH": str(Path("bare").resolve())}))

    after(1, join, monkeypatch)
    try:
        with Collection("new", create=True) as new:
            for use in (lambda **how: new.add("chips", **how), new.measure, lambda **how: points.search("p0", **how)):
                with pytest.raises(ClusterError, match="cannot run ontolens: No module named") as raised:
                    use(cluster=cluster.address)
                assert bare[0] in str(raised.value)
    finally:
        cluster.kill_worker(bare[0])


def test_torch_and_faiss_are_kept_apart_on_macos(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", object())
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(ClusterError, match=r"The worker W has loaded torch, and on macOS it would crash with faiss"):
        calls.unpacked(pickle.loads(calls.packed(shards.shortlists, {}, [], 1)), "W")


def test_a_cluster_that_fails_gives_one_error(cli, collection, impatient, monkeypatch):
    """It loses its workers, has none, has a scheduler that hangs and then dies, and at last is down."""

    def fails(message):
        error = cli("add", "collection", "chips", "--cluster", own.address, status=1).err
        assert re.fullmatch(f"Error: .*{message}.*\n", error)
        assert len(collection) == 0

    save_chips(100)
    with RealCluster("own") as own:
        (worker,) = own.start_workers(1)
        after(2, lambda: (own.kill_worker(worker), impatient()), monkeypatch)
        fails("has had no workers for 1 s")
        fails("has had no workers for 1 s")

        monkeypatch.setattr(connection, "PATIENCE", 10.0)
        own.start_workers(1)
        own.client.close()
        after(2, lambda: (own.scheduler.send_signal(signal.SIGSTOP), impatient()), monkeypatch)
        fails("has not answered for 1 s")

        own.scheduler.send_signal(signal.SIGCONT)
        monkeypatch.setattr(connection, "PATIENCE", 10.0)
        after(2, lambda: own.kill(own.scheduler), monkeypatch)
        fails("connection to the scheduler at .* was lost")

        impatient()
        fails("No Dask scheduler could be reached at .*: .*refused")
        assert "refused" in connection._why_silent(own.address)
        assert "No Dask scheduler" in cli("add", "new", "chips", "--cluster", own.address, status=1).err
        assert not Path("new").exists()


@pytest.mark.parametrize("given", ["", 8786])
def test_what_is_no_cluster_is_refused(points, given):
    with refused(points, "A cluster is an address"):
        points.search("p0", cluster=given)


def test_a_missing_extra_names_its_install_command(points, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with refused(points, r'pip install "\.\[cluster\]"'):
        points.search("p0", cluster="unused")


def test_dask_is_not_imported_without_a_cluster():
    save_chips(2)
    script = """import sys, ontolens.cli
with ontolens.Collection("c", create=True) as c:
    c.add("chips"), c.measure(), c.search("0")
print({"dask", "distributed"} & set(sys.modules))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_tls_with_a_nanny(points, impatient):
    for name in ("ours", "other"):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ontolens"
        subprocess.run([*request.split(), "-keyout", f"{name}.key", "-out", f"{name}.pem"], capture_output=True)

    def settings(name):
        files = {
            f"{role}.{part}": f"{name}.{suffix}"
            for role in ("scheduler", "worker", "client")
            for part, suffix in (("cert", "pem"), ("key", "key"))
        }
        files["ca-file"] = "ours.pem"
        return {f"distributed.comm.tls.{key}": str(Path(file).resolve()) for key, file in files.items()}

    variables = {"DASK_" + key.upper().replace(".", "__").replace("-", "_"): to for key, to in settings("ours").items()}
    with dask.config.set(settings("ours")), RealCluster("secure", "tls", variables) as secure:
        secure.start_workers(1, options=["--nanny"])
        assert secure.address.startswith("tls://")
        assert secure.listening_on() == {"127.0.0.1"}
        assert_same(points, secure.address, "p0")
        impatient()
        with dask.config.set(settings("other")), refused(points, "could be reached.*certificates"):
            points.search("p0", cluster=secure.address)


# Searching


def add_random(collection, start, count, seed=0, dtype=np.float32):
    """On a coarse grid, so that many distances tie."""
    random = np.random.default_rng([seed, start])
    vectors = random.integers(3, size=(count, 6)).astype(dtype)
    if dtype == np.float64:
        vectors += 1000 + 1e-7 * random.random(vectors.shape)  # float32 cannot tell these apart.
    annotations = {"kind": [f"k{int(each[0]) % 3}" for each in vectors], "draw": random.random(count)}
    collection.add_vectors([f"v{n}" for n in range(start, start + count)], vectors, annotations)


def assert_same(collection, cluster, *query, **options):
    def told(found):
        results = found if isinstance(found, list) else [found]
        return [(list(each), each.candidates, each.notes, each.learned_by) for each in results]

    assert told(collection.search(*query, cluster=cluster, **options)) == told(collection.search(*query, **options))


def held(cluster):
    return cluster.client.run(shards.held)


def sent(submitted):
    """The number of vectors, since this was last asked."""
    count = sum(task[1].vectors for task in submitted if task[0] is shards.store)
    submitted.clear()
    return count


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_search_is_exactly_the_local_one(cluster, collection, dtype):
    add_random(collection, 0, 1003, dtype=dtype)
    collection.remove(has="draw>0.9")
    first, second, third = collection.names()[::200][:3]
    for plain in (True, False):
        if not plain:
            collection.learn("kind")
        assert_same(collection, cluster.client, first)
        assert_same(collection, cluster.client, first, k=1, has="draw<0.3")
        assert_same(collection, cluster.client, first, k=500, has="draw<0.1")
        assert_same(collection, cluster.client, first, has="draw>5")
        assert_same(collection, cluster.client, [first, second, third], where="?image :draw ?d FILTER(?d > 0.5)")
        assert_same(collection, cluster.client, [first, second, third], combine=True, k=40)
        assert_same(collection, cluster.client, vector=np.full((2, 6), 0.4), plain=True, explain=True, has="kind=k1")
    assert all(held(cluster).values())
    assert len({each.space for some in held(cluster).values() for each in some}) == 2


def test_the_command_needs_no_local_matrix_and_can_unload(cluster, collection, points, cli):
    search = ["search", "collection", "p2", "--has", "view=dorsal", "--format", "json"]
    remote = cli(*search, "--cluster", cluster.address)
    assert not list(Path("collection/cache").glob("vectors-*"))
    assert remote == cli(*search)
    assert [hit["name"] for hit in json.loads(remote.out)["hits"]] == ["p0", "p5"]
    assert "always exact" in cli(*search, "--cluster", cluster.address, "--approximate", status=1).err
    assert "needs --cluster" in cli("search", "collection", "--unload", status=1).err
    cli("search", "another", "--cluster", cluster.address, "--unload")
    assert any(held(cluster).values())
    assert "Freed" in cli("search", "collection", "--cluster", cluster.address, "--unload").out
    assert not any(held(cluster).values())


def test_shards_stay_and_follow_the_collection(cluster, collection, submitted, monkeypatch):
    def searched():
        assert_same(collection, cluster.address, vector=np.full(6, 0.4), k=30)
        return sent(submitted), sum(each.vectors for some in held(cluster).values() for each in some)

    add_random(collection, 0, 800)
    assert searched() == (800, 800)
    collection.edit("v1", {"kind": "k0"})
    collection.remove("v2")
    assert searched() == (0, 800)
    add_random(collection, 800, 5)
    assert searched() == (5, 805)
    monkeypatch.setattr(spreading, "MOST_SCRAPS", 1)
    add_random(collection, 805, 5)
    assert searched() == (5, 810)
    assert searched()[0] >= 10  # The scraps become one shard.
    assert searched() == (0, 810)
    collection.remove(has="draw>0.2")
    assert searched() == (len(collection), len(collection))
    add_random(collection, 0, 810, seed=1)
    assert searched() == (810, 810)


def test_a_restored_backup_and_another_collection_get_their_own_shards(cluster):
    def searched(path):
        with Collection(path) as opened:
            assert_same(opened, cluster.client, vector=np.zeros(6), k=300)

    with Collection("one", create=True) as one, Collection("two", create=True) as two:
        add_random(one, 0, 200)
        add_random(two, 0, 200, seed=1)
        one.backup("backup")
        one.remove("v7")
    searched("one")
    searched("two")
    shutil.rmtree("one")
    shutil.copytree("backup", "one")
    searched("one")  # It has v7 again, in the same rows.
    assert sum(each.vectors for some in held(cluster).values() for each in some) == 400
    shutil.rmtree("one")
    shutil.copytree("two", "one")
    searched("one")


def test_a_dead_workers_shards_are_sent_again(cluster, collection, submitted, monkeypatch):
    add_random(collection, 0, 800)
    assert_same(collection, cluster.client, "v0")
    doomed, submit = min(cluster.workers), connection.Cluster.submit
    lost = sum(each.vectors for each in held(cluster)[doomed])

    def kill_first(self, function, *arguments, **how):
        if function is shards.shortlists and doomed in cluster.workers:
            cluster.kill_worker(doomed)
        return submit(self, function, *arguments, **how)

    monkeypatch.setattr(connection.Cluster, "submit", kill_first)
    submitted.clear()
    assert_same(collection, cluster.client, "v0")
    assert 0 < sent(submitted) == lost < 800


def test_searches_at_once_leave_each_vector_held_once(cluster, collection):
    def search(_):
        with Collection("collection") as own:
            return list(own.search("v0", cluster=cluster.client))

    add_random(collection, 0, 800)
    with ThreadPoolExecutor(3) as threads:
        assert [*threads.map(search, range(6)), search(0)] == [list(collection.search("v0"))] * 7
    assert sum(each.vectors for some in held(cluster).values() for each in some) == 800


def test_vectors_that_do_not_fit_are_refused_before_any_is_sent(cluster, points, monkeypatch):
    monkeypatch.setattr(spreading, "_MEMORY_SHARE", 1e-12)
    with refused(points, "The workers have room for 0 MB"):
        points.search("p0", cluster=cluster.client)
    assert not any(held(cluster).values())
