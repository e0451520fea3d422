"""Commands that are killed at random moments, or run out of room. `--moments 200` gives the full run."""

import math
import random
import re
import shutil
import signal
from contextlib import chdir
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from disks import small_disk
from helpers import save_noise, write
from PIL import Image
from studies import save_ripples, vote_rows, write_votes

from ontolens import Collection

mishaps = pytest.importorskip("mishaps", reason="needs fork")

PLANNED = "?image :depth ?depth FILTER(?depth > 3)"
UNPLANNED = "SELECT ?image { ?image :depth ?depth } GROUP BY ?image HAVING(MAX(?depth) > 3)"


class Case(NamedTuple):
    command: list[str]
    start: str | None = "judged"
    in_workers: bool = False


CASES = {
    "add-first": Case(["add", "collection", "--table", "../labels.csv", "--descriptor", "texture"], start=None),
    "add": Case(["add", "collection", "../more", "--table", "../more.csv"]),
    "add-in-workers": Case(["add", "collection", "../more"], in_workers=True),
    "add-chips": Case(["add", "collection", "../mosaic.png", "--chip", "64"]),
    "annotate": Case(["annotate", "collection", "../corrected.csv"]),
    "rate": Case(["rate", "collection", "--judgments", "../more-votes.csv"]),
    "rate-and-predict": Case(["rate", "collection", "--judgments", "../more-votes.csv"], start="predicted"),
    "remove": Case(["remove", "collection", "--has", "site=A", "--yes"]),
    "fill-cache": Case(["search", "collection", "c5", "--where", UNPLANNED, "--format", "json"], start="uncached"),
    "catch-up": Case(["search", "collection", "c5", "--where", UNPLANNED, "--format", "json"]),
}
QUICK = {
    "test_killed": ["add-in-workers", "add-chips", "annotate", "rate", "remove", "fill-cache"],
    "test_on_a_full_disk": ["add-chips", "fill-cache"],
    "test_with_a_limit_on_file_size": ["annotate", "rate", "remove"],
}


@pytest.fixture(scope="module")
def run():
    with mishaps.runner() as running:
        yield running


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Simulated inputs, and beside them the collections that the cases start from."""
    with chdir(folder := tmp_path_factory.mktemp("mishaps")):
        save_ripples(24)
        for number in range(12):
            save_noise(f"more/m{number}.png", number)
        Image.fromarray(np.random.default_rng(0).integers(1, 255, (192, 256), np.uint8)).save("mosaic.png")
        rows = "\n".join(f"chips/c{n}.png,{'AB'[n % 2]},{['Sand', 'Fine ripples'][n > 9]},{n}" for n in range(24))
        write("labels.csv", f"file,site,bottom type,depth\n{rows}")
        write("corrected.csv", f"file,site,bottom type,range\n{rows.replace('Sand', 'Coral')}")
        write("more.csv", "file,depth\n" + "\n".join(f"more/m{n}.png,{n}" for n in range(12)))
        write_votes("more-votes.csv", vote_rows(range(24), 200, seed=1, raters=("r4", "r5")))
        with Collection("judged/collection", create=True) as collection:
            collection.add(table="labels.csv", descriptor="texture")
            collection.rate(write_votes("votes.csv", vote_rows(range(24), 200)))
            state(collection)  # So that the cache is there, and then behind.
            collection.add(save_noise("late.png", 99))
            collection.edit("c1", {"depth": 50})
        shutil.copytree("judged", "uncached", ignore=shutil.ignore_patterns("cache"))
        shutil.copytree("judged", "predicted")
    return folder


def state(collection):
    """All that is stored, less when it was, and the answers that come through each part of the cache."""
    assert [each for each in collection.check().problems if each.is_error] == []
    with collection._workspace.read() as view:
        reader = view.reader
        assert reader.values("PRAGMA integrity_check") == ["ok"]
        if not (images := sorted(reader.all_images(), key=lambda image: image.name)):
            return None
        vectors = reader.matrix([image.id for image in images])
        stored = {
            "triples": set(reader.triples(inferred=True)),
            "judgments": sorted(
                reader.rows("SELECT study, state, rater, left_name, right_name, outcome FROM judgments")
            ),
            "vectors": vectors.tolist(),
        }
    hits = collection.search(vector=vectors[0], k=len(images))
    assert [hit.distance for hit in hits] == pytest.approx(sorted(np.linalg.norm(vectors - vectors[0], axis=1)))
    assert collection.names(where=PLANNED) == collection.names(where=UNPLANNED)
    return stored | {"deep": collection.names(where=PLANNED)}


class Trial:
    """One case, in a folder beside the inputs, and what it comes to when nothing disturbs it."""

    def __init__(self, run, files, name):
        self._run, self._files, self.case = run, files, CASES[name]
        self.folder = files / name
        self.folder.mkdir()
        if self.case.start == "predicted":
            with Collection(files / "predicted/collection") as collection:
                collection.predict()
        self.reset()
        self.before = self.state()
        self.undisturbed = self.run()
        assert self.undisturbed.status == 0, self.undisturbed.err
        self.after = self.state()
        assert (self.after == self.before) == (self.case.command[0] == "search")

    def reset(self):
        shutil.rmtree(self.folder / "collection", ignore_errors=True)
        if self.case.start:
            shutil.copytree(self._files / self.case.start / "collection", self.folder / "collection")

    def run(self, **mishap):
        result = self._run(self.folder, self.case.command, in_workers=self.case.in_workers, **mishap)
        assert not result.has_left_workers
        return result

    def state(self):
        """Of a copy, so that the next command meets whatever the last one left."""
        if not (self.folder / "collection/collection.sqlite").exists():
            return None
        shutil.rmtree(copy := self._files / "inspected/collection", ignore_errors=True)
        with Collection(shutil.copytree(self.folder / "collection", copy)) as collection:
            return state(collection)

    def assert_recovers(self, disturbed):
        found = self.state()
        # Not just any output: a worker that loses its parent as it starts prints why.
        is_acknowledged = disturbed.status == 0 or self.undisturbed.out.splitlines()[0] in disturbed.out
        if self.case.start == "predicted":  # Two writes, between which the prediction is withdrawn.
            assert found["judgments"] == self.after["judgments"] or (found == self.before and not is_acknowledged)
        else:
            assert found == self.after or (found == self.before and not is_acknowledged)
        again = self.run()
        if self.case.command[0] == "remove" and found == self.after:
            assert "site has no term 'A'" in again.err
        else:
            assert again.status == 0, again.err
        assert self.state() == self.after
        if self.case.command[0] == "search":
            assert again.out == self.undisturbed.out
            assert not list(self.folder.glob("collection/cache/**/partial*"))
        return found

    def assert_copes(self, short):
        if self.case.command[0] == "search":
            assert (short.status, short.out) == (0, self.undisturbed.out), short.err
        elif short.status != 0:
            assert short.status == 1, short.err
            (message,) = (line for line in short.err.splitlines() if not line.startswith("Describing images: "))
            assert message.startswith(f"Error: {self.folder / 'collection'}")
            assert "disk is full" in message
        elif self.state() != self.after:
            assert re.search("could not be predicted again: .* disk is full", short.out + short.err)


@pytest.fixture(scope="module")
def trial_of(run, files):
    return cache(lambda name: Trial(run, files, name))


@pytest.fixture
def moments(request, name):
    """How many this case gets. With no --moments, the quick cases get one each."""
    if wanted := request.config.getoption("--moments"):
        return math.ceil(wanted / len(CASES))
    if name not in QUICK[request.function.__name__]:
        pytest.skip("only with --moments")
    return 1


@pytest.mark.parametrize("name", CASES)
def test_killed(moments, trial_of, name):
    trial, chance, done = trial_of(name), random.Random(name), 0
    for number in range(moments):
        # A commit takes a few milliseconds, so every third kill is aimed at one.
        from_commit = number % 3 == 2 and trial.after != trial.before
        delay = chance.random() * (0.005 if from_commit else trial.undisturbed.seconds)
        for _ in range(20):
            trial.reset()
            if (killed := trial.run(kill_after=delay, from_commit=from_commit)).status != 0:
                break
            trial.undisturbed.seconds = killed.seconds  # It was done by then. The first run also had its imports.
            delay = chance.random() * min(delay, killed.seconds)
        assert killed.status == -signal.SIGKILL, killed.err
        done += trial.assert_recovers(killed) != trial.before
    print(f"{name}: {moments} kills, {done} of them after a commit")


def amounts_of_room(name, count):
    """The first is too little for any write."""
    chance = random.Random(name)
    return [40_000, *(int(2 ** chance.uniform(12, 20.5)) for _ in range(count // 3))]


@pytest.mark.parametrize("name", CASES)
def test_on_a_full_disk(moments, trial_of, name):
    with small_disk((trial := trial_of(name)).folder) as disk:
        for room in amounts_of_room(name, moments):
            trial.reset()
            disk.fill(leaving=room)
            short = trial.run(temporary=str(disk.folder))
            disk.free()
            trial.assert_copes(short)
            trial.assert_recovers(short)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.command[0] != "search"])
def test_with_a_limit_on_file_size(moments, trial_of, name):
    trial = trial_of(name)
    for room in amounts_of_room(name, moments):
        trial.reset()
        short = trial.run(file_limit=room)
        trial.assert_copes(short)
        trial.assert_recovers(short)


@pytest.mark.parametrize("room", [0, 40_000])
def test_a_search_answers_where_no_file_at_all_can_be_written(run, files, room):
    folder = shutil.copytree(files / "uncached", files / f"nowhere-{room}")
    short = run(folder, command := ["search", "collection", "c5", "--where", PLANNED], file_limit=room)
    assert (short.status, short.out) == (0, run(folder, command).out), short.err
    general = run(folder, ["sparql", "collection", "ASK { ?s ?p ?o }"], file_limit=room)
    (message,) = general.err.splitlines()
    assert general.status == 1
    assert "Free some space, or set TMPDIR" in message
