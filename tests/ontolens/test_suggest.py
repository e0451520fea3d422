import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from helpers import refused, save_noise, write

from ontolens import Collection
from ontolens.demo import files
from ontolens.suggesting import fits
from retrieval.classifying import Classifier

TYPES = ["Fine ripples", "Coral", "Sand"]


def fill(collection, count=90, known=60, noise=0.1, seed=0):
    """Gives the truth."""
    kinds = np.arange(count) % 3
    vectors = np.eye(5)[kinds] + np.random.default_rng(seed).normal(0, noise, (count, 5))
    truth = {f"i{n}": TYPES[kind] for n, kind in enumerate(kinds)}
    collection.add_vectors(truth, vectors, {"bottom type": list(truth.values())[:known] + [None] * (count - known)})
    return truth


def test_suggestions_are_right_and_nothing_is_stored(collection, cli):
    truth, before = fill(collection), collection.info()
    result = json.loads(cli("suggest", "collection", "bottom type", "--format", "json").out)
    assert len(result["suggestions"]) == 30 and not result["doubtful"] and collection.info() == before
    for each in result["suggestions"]:
        assert each["nearest"] == truth[each["name"]] == truth[each["neighbours"][0]]
        assert each["is_unlike"] or 0.8 < each["confidence"] < 1
    assert (
        len(list(csv.DictReader(io.StringIO(cli("suggest", "collection", "bottomType", "--format", "csv").out)))) == 30
    )
    assert "Nothing was stored" in cli("suggest", "collection", "bottomType").err


@pytest.mark.parametrize("noise", [0.5, 1, 50])
def test_confidence_is_calibrated(collection, noise):
    truth = fill(collection, 3000, 900, noise)
    found = [each for each in collection.suggest("bottomType").suggestions if not each.is_unlike]
    assert len(found) > 0.95 * 2100
    found.sort(key=lambda each: each.confidence)
    for third in np.array_split([(each.confidence, each.value == truth[each.name]) for each in found], 3):
        assert third[:, 0].mean() == pytest.approx(third[:, 1].mean(), abs=0.07)


def test_a_new_kind_is_unlike_anything_and_is_never_accepted(collection, cli):
    fill(collection, 60)
    collection.add_vectors(["new", "far"], [[0, 0, 0, 1.5, 0], [9, 0, 0, 0, 0]])
    found = collection.suggest("bottomType", accept=0).suggestions
    assert [(each.value, each.confidence, each.is_accepted) for each in found] == [(None, None, False)] * 2
    assert collection.annotations("new") == {}
    assert "unlike anything here" in cli("suggest", "collection", "bottomType", "new").out


def test_wrong_annotations_are_listed(collection):
    fill(collection, 120, 120)
    collection.edit(["i0", "i4"], {"bottomType": "Sand"})
    collection.edit(["i3", "i6"], {"bottomType": "Ripples"})  # Vaguer than their neighbours, but not wrong.
    doubtful = collection.suggest("bottomType").doubtful
    assert {(each.name, each.annotated, each.nearest) for each in doubtful} == {
        ("i0", "Sand", "Fine ripples"),
        ("i4", "Sand", "Coral"),
    }


def test_no_image_is_guessed_from_its_own_group(collection):
    random, numbers = np.random.default_rng(0), np.arange(240)
    vectors = random.normal(size=(40, 30)).repeat(6, axis=0) + random.normal(0, 0.01, (240, 30))
    kinds = [None if n % 6 == 0 else "ab"[n // 6 % 2] for n in numbers]
    collection.add_vectors(map(str, numbers), vectors, {"kind": kinds, "specimen": numbers // 6})
    assert collection.suggest("kind").accuracy > 0.95
    result = collection.suggest("kind", group="specimen")
    assert result.accuracy < 0.7 and all((each.confidence or 0) < 0.8 for each in result.suggestions)
    assert all(int(near) // 6 != int(each.name) // 6 for each in result.suggestions for near in each.neighbours)


def test_accepted_suggestions_are_marked_and_are_neither_truth_nor_examples(collection):
    fill(collection, noise=0.5)
    before, learned = collection.evaluate("bottomType", learn=True).summary(), collection.learn("bottomType")
    found = collection.suggest("bottomType", accept=0.8).suggestions
    accepted = [each for each in found if each.is_accepted]
    assert accepted == [each for each in found if (each.confidence or 0) >= 0.8] and 0 < len(accepted) < 30
    for each in accepted:
        marks = {":bottomTypeSuggested": each.value, ":bottomTypeSuggestedConfidence": each.confidence}
        assert collection.annotations(each.name) == {"bottomType": each.value} | marks
        assert (each.name in collection.names(has="bottomType=Ripples")) == (each.value == "Fine ripples")
    assert collection.evaluate("bottomType", learn=True).summary() == before
    assert collection.learn("bottomType").examples == learned.examples == collection.suggest("bottomType").examples
    collection.withdraw(":bottomTypeSuggested")
    assert all(collection.annotations(each.name) == {} for each in found)


@pytest.mark.parametrize("file", ["export.csv", "export.ttl"])
def test_an_export_does_not_turn_suggestions_into_truth(collection, file):
    fill(collection)
    collection.suggest("bottomType", accept=0)
    collection.export(file)
    with Collection("other", create=True) as other:
        fill(other, known=0)
        for each in (collection, other):
            each.annotate(file)
            assert len(each.names(has="bottomType")) > 80 and each.evaluate("bottomType").images == 60


def test_the_users_word_replaces_a_suggestion(collection):
    fill(collection)
    names = [each.name for each in collection.suggest("bottomType", accept=0).suggestions if each.is_accepted]
    confirmed = collection.annotations(names[0])["bottomType"]
    collection.edit(names[0], {"bottomType": confirmed})
    collection.edit(names[1], {"bottomType": None})
    collection.annotate(write("more.csv", f"name,bottom type\n{names[2]},Rock\n{names[3]},"))
    assert list(map(collection.annotations, names[:3])) == [{"bottomType": confirmed}, {}, {"bottomType": "Rock"}]
    assert ":bottomTypeSuggested" in collection.annotations(names[3])
    assert collection.suggest("bottomType").examples == 62
    again = collection.suggest("bottomType", [names[1], names[2]], accept=0).suggestions
    assert [each.is_accepted for each in again] == [True, False]
    assert collection.annotations(names[2]) == {"bottomType": "Rock"}


def test_suggestions_go_with_their_class_and_give_way_to_new_ones(collection):
    truth = fill(collection)
    names = [each.name for each in collection.suggest("bottomType", accept=0).suggestions if each.is_accepted]
    collection.edit([name for name in list(truth)[:60] if truth[name] == "Sand"], {"bottomType": "Silt"})
    assert collection.names(has="bottomType=Sand") == [] and len(collection.names(has="bottomType=Coral")) > 20
    collection.edit([name for name in list(truth)[3:60] if truth[name] == "Coral"], {"bottomType": "Rock"})
    again = [each for each in collection.suggest("bottomType", accept=0).suggestions if each.is_accepted]
    assert {each.value for each in again if each.name in names} >= {"Fine ripples", "Rock", "Silt"}
    assert all(collection.annotations(each.name)["bottomType"] == each.value for each in again)


def test_outside_images_and_changed_files(collection):
    collection.add(table=files.write_bars(collection.path.parent, 72, 3))
    unknown = [f"queries/unknown-00{n}.png" for n in (1, 2, 3)]
    found = collection.suggest("shape class", [*unknown, save_noise("noise.png", 0)], has="view=dorsal").suggestions
    assert [each.nearest for each in found[:3]] == ["Straight", "Dumbbell", "V-shaped"] and found[3].is_unlike
    assert {collection.annotations(near)["view"] for each in found for near in each.neighbours} == {"Dorsal"}
    with refused(collection, "First add queries/unknown-001.png"):
        collection.suggest("shapeClass", unknown[0], accept=0.5)
    collection.add(unknown)
    name = next(each.name for each in collection.suggest("shapeClass", accept=0).suggestions if each.is_accepted)
    shutil.copy("noise.png", f"queries/{name}")
    collection.add()
    assert collection.annotations(name) == {}


def test_bad_requests(collection):
    fill(collection, 12, 12)
    collection.add_vectors(["x"], np.ones((1, 5)), {"depth": [1.5], "site": ["A"]})
    for arguments, options, message in [
        (["bottom typ"], {}, "Did you mean"),
        (["depth"], {}, "predict --from"),
        (["name"], {}, "set by ontolens"),
        (["site"], {}, "10 images or more, and has 1"),
        (["bottomType"], {"has": "site=A"}, "has 0 among those that pass"),
        (["bottomType"], {"accept": 90}, "from 0 to 1"),
        (["bottomType", "nobody"], {}, "names no file"),
    ]:
        with refused(collection, message):
            collection.suggest(*arguments, **options)


def test_fits_are_kept_until_the_examples_change(collection, monkeypatch):
    fill(collection, noise=0.6)
    made, fit = [], fits._fit
    monkeypatch.setattr(fits, "_fit", lambda examples: made.append(1) or fit(examples))

    def anew():
        (collection.path / "cache" / "suggestions.sqlite").unlink()
        return collection.suggest("bottomType")

    first = collection.suggest("bottomType")
    collection.edit("i0", {"note": "no class"})
    assert collection.suggest("bottomType") == first
    assert collection.suggest("bottomType", "i70").suggestions[0].neighbours == first.suggestions[10].neighbours
    assert len(made) == 1
    for change in (
        lambda: collection.edit("i0", {"bottomType": "Sand"}),
        lambda: collection.add_vectors(["i1"], [[3, 0, 0, 0, 1]]),
    ):
        before = collection.suggest("bottomType")
        change()
        assert before != collection.suggest("bottomType") == anew()
    collection.edit(["i3", "i6", "i9"], {"specimen": "one"})
    assert collection.suggest("bottomType") != collection.suggest("bottomType", group="specimen")


def test_damaged_fits_are_made_again(collection):
    fill(collection)
    first = collection.suggest("bottomType")
    with closing(sqlite3.connect(collection.path / "cache" / "suggestions.sqlite")) as memo, memo:
        assert memo.execute("UPDATE memo SET cell2 = substr(cell2, 1, 900)").rowcount == 1
    assert collection.suggest("bottomType") == first


def test_the_classifier_agrees_with_plain_sorting():
    random = np.random.default_rng(0)
    classes = random.permutation(np.repeat(np.arange(8), [70, 3, 1, 9, 3, 70, 9, 5]))
    vectors, queries = random.normal(size=(len(classes), 4)), random.normal(size=(200, 4))
    guesses = Classifier(vectors, classes, np.arange(len(classes)), None).guess(queries, np.zeros(200, int))
    for query, guessed, margin, neighbours in zip(
        queries, guesses.classes, guesses.margins, guesses.neighbours, strict=True
    ):
        distances = np.linalg.norm(vectors - query, axis=1)
        nearest = [[row for row in distances.argsort() if classes[row] == each][:5] for each in range(8)]
        means = [distances[rows].mean() for rows in nearest]
        assert guessed == np.argmin(means) and neighbours[neighbours >= 0].tolist() == nearest[guessed]
        assert margin == pytest.approx(1 - min(means) / sorted(means)[1])
