import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import refused, save_noise, write
from PIL import Image
from studies import values_of, vote_rows, write_votes

from complexity.correlation import spearman
from ontolens import Collection
from ontolens.predicting import predict


def in_order(values):
    return np.array([values[f"chips/c{n}.png"] for n in range(30)])


@pytest.fixture
def judged(ripples):
    """The even chips."""
    ripples.rate(write_votes("votes.csv", vote_rows(range(0, 30, 2), 600)))
    return ripples


def test_complexity_finds_chips_that_no_one_judged(judged, cli):
    report = json.loads(cli("predict", "collection", "--format", "json").out)
    assert (report["images"], report["learned_from"], report["judgments"]) == (30, 15, 600)
    assert report["spearman"] > 0.8
    estimates, errors = (in_order(values_of(judged, prop)) for prop in ("ol:complexity", "ol:complexityError"))
    assert spearman(estimates, np.arange(30.0)) > 0.95
    assert estimates[::2].mean() == pytest.approx(1000, abs=0.1)
    assert errors[1::2].mean() > errors[::2].mean() > 0
    hits = judged.search("c12", where="?image ol:bottomType ol:Ripples ; ol:complexity ?e FILTER(?e > 1150)", k=30)
    assert {"chips/c25.png", "chips/c29.png"} <= {hit.name for hit in hits if "ol:eloScore" not in hit.annotations}
    assert (len(values_of(judged, "ol:eloScore")), judged.info().judgments) == (15, {"complexity": 600})


def test_any_number_can_be_predicted_and_the_stated_accuracy_is_that_of_the_stored_values(ripples):
    report = ripples.predict("Strength")
    truth, predicted = values_of(ripples, ":strength"), values_of(ripples, ":strengthPredicted")
    assert in_order(predicted) == pytest.approx(np.linspace(0, 1, 30), abs=0.15)
    assert report.rmse == pytest.approx(
        np.sqrt(np.mean([(predicted[name] - truth[name]) ** 2 for name in truth])), rel=0.01
    )
    assert len(ripples.names(has="strengthPredictedError>0")) == 30
    with refused(ripples, "cannot be edited"):
        ripples.edit("c1", {":strengthPredicted": 1})
    with refused(ripples, "itself a prediction"):
        ripples.predict("strengthPredicted")


def test_an_image_unlike_the_examples_is_flagged(ripples):
    Image.fromarray(
        np.kron(np.random.default_rng(0).integers(255, size=(4, 4, 3)), np.ones((16, 16, 1))).astype(np.uint8)
    ).save("odd.png")
    ripples.add("odd.png")
    report = ripples.predict("strength")
    assert "odd.png" in report.unfamiliar
    assert len(report.unfamiliar) <= 3
    assert ripples.names(has="strengthPredictedUnfamiliar=true") == sorted(report.unfamiliar)


def test_neither_annotations_nor_copies_nor_groupmates_leak(collection):
    random = np.random.default_rng(0)
    groups, vectors, target = np.repeat(np.arange(30), 3), random.standard_normal((30, 40)), random.standard_normal(30)
    names, columns = [f"v{n}" for n in range(90)], {"y": target[groups], "hint": target[groups], "transect": groups}
    collection.add_vectors(names, vectors[groups], columns)
    report = collection.predict("y")
    assert (report.groups, report.spearman < 0.3) == (30, True)
    assert "That is weak" in str(report)
    collection.add_vectors(names, vectors[groups] + random.normal(0, 0.01, (90, 40)))
    assert collection.predict("y").spearman > 0.9
    assert collection.predict("y", group="transect").spearman < 0.3


def test_lossy_and_resized_copies_are_held_out_together(ripples):
    for n in range(30):
        with Image.open(f"chips/c{n}.png") as image:
            image.save(f"chips/lossy{n}.jpg", quality=95)
            image.resize((128, 128), Image.Resampling.NEAREST).save(f"chips/large{n}.png")
    rows = [f"{name}{n},{n * 7 % 30}" for name in ("c", "lossy", "large") for n in range(30)]
    ripples.add("chips", table=write("noise.csv", "\n".join(["file,noise", *rows])))
    assert ripples.predict("noise").groups == 30


def test_names_and_the_order_of_adding_play_no_part(ripples):
    Path("other").mkdir()
    for n in range(30):
        shutil.copy(f"chips/c{n}.png", f"other/{99 - n}.png")
    rows = [f"other/{99 - int(name[7:-4])}.png,{value}" for name, value in values_of(ripples, ":strength").items()]
    with Collection("reversed", create=True) as other:
        other.add("other", table=write("other.csv", "\n".join(["file,strength", *rows])), pixel_size=0.15)
        assert other.predict("strength").rmse == pytest.approx(ripples.predict("strength").rmse)


def test_a_prediction_goes_with_what_it_was_learned_from(ripples):
    def predicted():
        return len(values_of(ripples, ":strengthPredicted"))

    ripples.predict("strength")
    ripples.edit("c1", {"site": "Z"})
    ripples.add(save_noise("chips/c0.png", 1))  # c0 and c3 have no strength, so they are no examples.
    ripples.remove("c3")
    assert predicted() == 28
    assert ripples.outdated() == [
        "No :strengthPredicted is known for 1 new or changed image. Run `ontolens predict --from :strength`."
    ]
    for change in (
        lambda: ripples.edit("c1", {"strength": 5}),
        lambda: ripples.remove("c2"),
        lambda: ripples.add(save_noise("chips/c4.png", 2)),
        lambda: ripples.add(descriptor="pixels"),
    ):
        ripples.predict("strength")
        change()
        assert predicted() == 0
        assert "is withdrawn" in ripples.outdated()[0]
    ripples.withdraw(":strengthPredicted")
    assert ripples.outdated() == []


def test_new_judgments_make_predictions_anew(judged):
    judged.predict()
    judged.predict("ol:eloScore")
    before = [values_of(judged, prop) for prop in ("ol:complexity", ":eloScorePredicted")]
    assert not any("Wrote" in note for note in judged.rate("votes.csv").notes)
    judged.rate(write_votes("more.csv", ["r4,c1,c28,left"] * 30))
    after = [values_of(judged, prop) for prop in ("ol:complexity", ":eloScorePredicted")]
    assert after[0]["chips/c1.png"] > before[0]["chips/c1.png"] + 300
    assert after[1] != before[1]
    assert (len(after[1]), judged.outdated()) == (30, [])
    judged.remove("c2")
    assert values_of(judged, "ol:complexity") == values_of(judged, ":eloScorePredicted") == {}


def test_an_old_export_brings_no_stale_values_back(judged):
    judged.predict()
    judged.export("old.ttl")
    scores = values_of(judged, "ol:eloScore")
    with Collection("fresh", create=True) as fresh:
        fresh.add("chips")
        for _ in range(2):
            fresh.annotate("old.ttl")
            assert values_of(fresh, "ol:eloScore") == scores
    judged.withdraw("votes.csv")
    assert judged.annotate("old.ttl").added == 0
    assert judged.names(has="eloScore") == judged.names(has="complexityError") == []


def test_a_missing_file_is_named_and_the_rest_are_predicted(judged, cli):
    Path("chips/c4.png").unlink()
    assert "c4.png" in cli("predict", "collection", status=1).err
    assert len(values_of(judged, "ol:complexity")) == 29


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "no judgments.*--from PROP"),
        ({"from_": "strenght"}, "Did you mean strength"),
        ({"from_": "site"}, "holds none"),
        ({"from_": "ol:entropy"}, "No image has a value"),
        ({"from_": "ol:pixelSize"}, "nothing to learn"),
        ({"from_": "strength", "group": "ol:pixelSize"}, "all in one group"),
        ({"from_": "strength", "study": "beauty"}, "not from both"),
    ],
)
def test_refusals(ripples, arguments, message):
    with refused(ripples, message):
        ripples.predict(**arguments)


def test_too_few_examples(points):
    with refused(points, "10 images or more, and there are 5"):
        points.predict("depth")


@pytest.mark.parametrize(
    ("from_", "change", "fits", "images"),
    [
        (None, lambda other: other.study().judge(other.study().next_pair(), "left", simulated=True), 1, 30),
        (None, lambda other: other.edit("c1", {"site": "Z"}), 1, 30),
        (None, lambda other: other.rate(k=16), 2, 30),
        (None, lambda other: other.remove("c2"), 2, 29),
        (None, lambda other: other.add("chips/c2.png", pixel_size=0.3), 2, 30),
        ("strength", lambda other: other.edit("c1", {"strength": 5}), 2, 30),
    ],
)
def test_others_write_during_a_fit_which_is_repeated_if_its_grounds_change(
    judged, monkeypatch, from_, change, fits, images
):
    fit, made = predict._fit, []

    def interrupted(*given):
        made.append(fit(*given))
        if len(made) == 1:
            with Collection("collection") as other:
                change(other)
        return made[-1]

    monkeypatch.setattr(predict, "_fit", interrupted)
    report = judged.predict(from_)
    assert (len(made), report.images, len(values_of(judged, report.property))) == (fits, images, images)


def test_each_command_names_the_next_one(ripples, cli):
    def next_step(*arguments):
        return shlex.split(cli(*arguments).err.partition("Next:\n")[2].partition("\n")[0], comments=True)[1:]

    rating = ["rate", "collection", "--judgments", write_votes("votes.csv", vote_rows(range(30), 200))]
    predicting = next_step(*rating, "--study", "search effort")
    searching = [each.replace("IMAGE", "c0") for each in next_step(*predicting)]
    assert json.loads(cli(*searching, "--format", "json").out)["candidates"] in (7, 8)  # A quarter of 30.
    assert next_step(*rating, "--study", "search effort") == []
    labels = {row["label"] for row in ripples.sparql("SELECT * { [] ol:method [] ; rdfs:label ?label }")}
    assert {f"search effort {each}" for each in ("Elo score", "Bradley-Terry error", "estimate unfamiliar")} <= labels
