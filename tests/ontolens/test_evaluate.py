import base64
import csv
import io
import json
import re
import shutil
from pathlib import Path

import ir_measures
import numpy as np
import pytest
from helpers import refused, save_noise, write
from PIL import Image
from sklearn.metrics import roc_auc_score

from ontolens import Collection
from ontolens.demo import files


def add(collection, vectors, **annotations):
    collection.add_vectors([f"i{n:03}" for n in range(len(vectors))], vectors, annotations)
    return collection


@pytest.fixture
def blobs(collection):
    """Four noisy classes, each seen from two sides, with two images of each specimen."""
    random, kinds = np.random.default_rng(0), np.arange(80) // 20
    vectors = np.eye(6)[kinds] * 1.5 + random.normal(size=(80, 6))
    views, specimens = ["dorsal", "ventral"] * 40, [f"s{n // 2}" for n in range(80)]
    return add(collection, vectors, kind=["abcd"[n] for n in kinds], view=views, specimen=specimens)


@pytest.fixture(scope="module")
def bar_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bars")
    with Collection(folder / "bars", create=True) as bars:
        bars.add(table=files.write_bars(folder, 36, 7))
    return folder


@pytest.fixture
def bars(bar_files):
    shutil.copytree(bar_files, ".", dirs_exist_ok=True)
    with Collection("bars") as opened:
        yield opened


@pytest.mark.parametrize("seed", range(6))
def test_both_models_equal_a_plain_loop(collection, seed):
    random, size = np.random.default_rng(seed), 70
    vectors = random.normal(size=(size, 4))
    vectors[-5:] = vectors[:5]
    tags = [list(random.choice(list("abcdefg"), random.integers(1, 3), replace=False)) for _ in range(size)]
    zones = [[None, "x", "y", "y"][n] for n in random.integers(4, size=size)]
    zones[7] = "alone"
    groups = [None if n < 5 or n >= 60 else f"g{n // 3}" for n in range(size)]
    add(collection, vectors, tag=tags, zone=zones, batch=groups)
    result = collection.evaluate("tag", filter_by="zone", group="batch", k=5)
    rows = {(row["model"], row["query"]): row for row in result.per_query()}

    for query in range(size):
        distances = np.linalg.norm(vectors - vectors[query], axis=1)
        others = [n for n in range(size) if distances[n] and (groups[n] is None or groups[n] != groups[query])]
        relevant = {n for n in others if set(tags[n]) & set(tags[query])}
        for model, kept in (("model1", others), ("model2", [n for n in others if zones[query] in (None, zones[n])])):
            row, bounds = rows[model, f"i{query:03}"], []
            for tie in (1e-9, -1e-9):  # Copies with different tags may come in either order.
                scores = {n: -distances[n] - tie * (n in relevant) for n in kept}
                hits = np.array([n in relevant for n in sorted(kept, key=scores.get, reverse=True)], bool)
                precision = (hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / len(relevant)
                auc = roc_auc_score([n in relevant for n in others], [scores.get(n, -99) for n in others])
                bounds.append(
                    np.array([precision, hits[:5].sum() / 5, hits[: len(relevant)].sum() / len(relevant), auc])
                )
            ours = np.array([row[name] for name in ("map", "precision", "r_precision", "auc")])
            assert (bounds[0] - 1e-12 <= ours).all() and (ours <= bounds[1] + 1e-12).all()
    assert result.unfiltered == zones.count(None)
    assert rows["model2", "i007"]["map"] == 0 and "no candidates for 1 query" in " ".join(result.notes)
    assert not result.cannot_lose and result.differences[0].p_value is not None


def test_ties_owe_nothing_to_names_or_order(collection):
    result = add(collection, np.eye(200), kind=[f"k{n // 40}" for n in range(200)]).evaluate("kind")
    model = result.models["model1"]
    assert model["map"] == pytest.approx(model.random_order["map"], abs=0.02)
    assert max(row["map"] for row in result.per_class()) < 0.35


def test_results_are_the_same_under_other_names_and_order(blobs):
    rows = [blobs.annotations(name) for name in blobs.names()][::-1]
    vectors = np.eye(6)[np.arange(80) // 20] * 1.5 + np.random.default_rng(0).normal(size=(80, 6))
    with Collection("other", create=True) as other:
        add(other, vectors[::-1], **{prop: [row[prop] for row in rows] for prop in rows[0]})
        one, two = (each.evaluate("kind", group="specimen", learn=True).summary() for each in (blobs, other))
    assert one == two


def test_a_filter_that_cannot_lose_gets_no_p_value_and_noise_gains_as_chance_does(collection):
    vectors, numbers = np.random.default_rng(0).normal(size=(240, 8)), np.arange(240)
    add(collection, vectors, kind=numbers % 6, view=["dorsal", "ventral"] * 120)
    result = collection.evaluate("kind", filter_by="view", learn=True)
    assert result.cannot_lose and not result.is_circular and "cannot lose" in result.notes[0]
    assert {each.p_value for each in result.differences if each.comparison == "Model 2 - Model 1"} == {None}
    for model in result.models.values():
        assert model["map"] == pytest.approx(model.random_order["map"], abs=0.02)


def test_a_filter_that_decides_relevance_is_called_circular(blobs):
    for column in ("kind", "specimen"):
        result = blobs.evaluate("kind", filter_by=column)
        assert result.is_circular and "circular" in result.notes[-1] and result.differences[0].p_value is None


def test_groups_and_copies_cannot_be_learned_from(collection):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(60, 40)).repeat(4, axis=0) + random.normal(0, 0.01, (240, 40))
    add(collection, vectors, kind=np.arange(240) // 4 % 3, specimen=np.arange(240) // 4)
    assert collection.evaluate("kind", learn=True).models["model3"]["error_rate"] < 0.1
    grouped = collection.evaluate("kind", learn=True, group="specimen")
    assert grouped.folds == 5 and grouped.groups == 60 and grouped.models["model3"]["error_rate"] > 0.5


def test_unannotated_images_and_lone_classes_are_left_out_and_counted(collection):
    add(collection, np.arange(8.0)[:, None], kind=["a", "A ", "a", "b", "b", "lone", None, None])
    result = collection.evaluate("KIND")
    assert (len(result.queries), result.images, result.left_out) == (5, 6, 1)
    assert "Left out 2 images not annotated with kind" in result.notes[0]
    assert "only one member: lone" in result.notes[1]


def test_relevance_is_a_shared_asserted_value(collection):
    types = ["Fine ripples", "Fine ripples", "Large ripples", ["Large ripples", "Coral"], "Coral"]
    add(collection, np.arange(5.0)[:, None] ** 1.1, **{"bottom type": types})
    recalls = {row["query"]: row["recall"] for row in collection.evaluate("Bottom Type", k=1).per_query()}
    assert recalls == {"i000": 1, "i001": 1, "i002": 0, "i003": 0.5, "i004": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relevant": "knd"}, "no property 'knd'. Did you mean kind"),
        ({"relevant": "kind", "filter_by": "veiw"}, "Did you mean view"),
        ({"relevant": "kind", "group": "nope"}, "no property 'nope'"),
        ({"relevant": "specimen,view"}, "only one member"),
        ({"relevant": "specimen", "group": "specimen"}, "Nothing is relevant to any query.*own group"),
        ({"relevant": "kind", "group": "kind,view"}, "all in one group"),
        ({"relevant": "kind", "has": "kind=a"}, "every hit is relevant"),
        ({"relevant": "kind", "k": 0}, "whole number"),
        ({"relevant": "kind", "compare": "pixels"}, "own vectors"),
        ({"relevant": "kind", "report": "x.pdf"}, "html"),
        ({"relevant": "kind", "depth": 5}, "applies to --trec"),
        ({"qrels": "missing.txt"}, "missing.txt"),
        ({}, "--relevant COLS, --marks or --qrels"),
    ],
)
def test_bad_requests(blobs, options, message):
    with refused(blobs, message):
        blobs.evaluate(**options)


@pytest.mark.parametrize("learn", [False, True])
def test_trec_files_give_the_same_figures_in_ir_measures(collection, learn):
    random = np.random.default_rng(1)
    names = [f"#{n} 100% é\t{n}" for n in range(60)]
    vectors = random.integers(4, size=(60, 5))  # Many ties.
    collection.add_vectors(names, vectors, {"kind": random.integers(3, size=60), "zone": random.integers(2, size=60)})
    result = collection.evaluate("kind", filter_by="zone", learn=learn, trec="trec")
    wanted = {"map": ir_measures.AP, "r_precision": ir_measures.Rprec, "precision": ir_measures.P @ 10}
    for name, model in result.models.items():
        qrels, run = (Path("trec", each).read_text("utf-8") for each in ("qrels.txt", f"{name}.run"))
        theirs = ir_measures.calc_aggregate(
            wanted.values(), ir_measures.read_trec_qrels(qrels), ir_measures.read_trec_run(run)
        )
        assert [model[each] for each in wanted] == pytest.approx([theirs[each] for each in wanted.values()])
    if not learn:
        again = collection.evaluate(qrels="trec/qrels.txt", filter_by="zone")
        assert again.summary() == result.summary()


def test_trec_files_replace_none_of_the_users(blobs):
    write("trec/qrels.txt", "mine")
    with refused(blobs, "would replace qrels.txt"):
        blobs.evaluate("kind", trec="trec")
    write("cut/mine.txt", "")
    blobs.evaluate("kind", filter_by="view", trec="cut")
    blobs.evaluate("kind", trec="cut", depth=3, sample=10)
    assert {each.name for each in Path("cut").glob("[!.]*")} == {"mine.txt", "qrels.txt", "model1.run"}
    assert len(Path("cut/model1.run").read_text().splitlines()) == 30


def test_marks_on_hits_give_only_measures_at_k(points, cli):
    write(
        "marks.csv", "rank,name,query,relevant\n1,p1,p0,yes\n2,p2,p0,\n4,p4,p0,NA\n3,p3,p0,1.0\n1,p4,p5,no\n2,p3,p5,0\n"
    )
    result = json.loads(cli("evaluate", "collection", "--qrels", "marks.csv", "-k", 3, "--format", "json").out)
    model = result["models"]["model1"]
    assert result["queries"] == 2  # The one with no relevant hit counts too.
    assert [model[each] for each in ("map", "auc", "recall", "r_precision")] == [None] * 4
    assert (model["precision"], model["error_rate"], model["unjudged"]) == pytest.approx((1 / 3, 0.5, 1 / 3))
    assert points.evaluate(qrels="marks.csv", complete=True).models["model1"]["map"] == pytest.approx(5 / 6)
    points.evaluate(qrels="marks.csv", filter_by="view", report="marks.html")
    assert "ROC" not in Path("marks.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.txt", "p0 0 p1 1\np0 0 p9 1", "line 2: 'p9' names no"),
        ("q.txt", "p0 0 p1 1\np0 0 p1 0", "line 2.*both relevant and irrelevant"),
        ("q.txt", "p0 p1 1", "line 1: a qrels line is"),
        ("q.txt", "other.png 0 p1 1", "'other.png' names no"),
        ("q.csv", "query,name,relevant\np0,p1,perhaps", "row 2: 'perhaps' is no mark"),
        ("q.csv", "query,name,distance\np0,p1,1", "needs the columns"),
    ],
)
def test_bad_qrels(points, name, text, message):
    with refused(points, message):
        points.evaluate(qrels=write(name, text))


def test_outside_queries_rank_as_search_does(bars):
    result = bars.evaluate("shape class", filter_by="view", queries="queries.csv", k=4)
    assert (len(result.queries), result.images, len(bars), result.is_simulated) == (7, 36, 36, True)
    views = {
        row["file"]: row["view"] for row in csv.DictReader(Path("queries.csv").read_text("utf-8-sig").splitlines())
    }
    for row in result.per_query():
        hits = bars.search(row["query"], k=4, has={"view": views[row["query"]]} if row["model"] == "model2" else None)
        assert row["precision"] == sum(hit.annotations["shapeClass"] == row["class"] for hit in hits) / 4
    learned = bars.evaluate("shape class", queries="queries.csv", learn=True)
    assert (learned.folds, learned.models["model1"]["map"]) == (1, result.models["model1"]["map"])


def test_a_query_table_is_read_as_annotations_are(bars):
    shutil.copy("images/bar-001.png", "copy.png")
    write("q.csv", "View;Shape_Class;photo\nDORSAL ;straight;copy.png\n;Spiral;queries/unknown-002.png\n;;bar-003\n")
    result = bars.evaluate("shapeClass", filter_by="view", queries="q.csv", trec="trec")
    assert sorted(result.queries) == ["copy.png", "images/bar-003.png"] and result.left_out == 1
    assert "has the shapeClass spiral" in result.notes[0]
    assert "copy.png Q0 images/bar-001.png" not in Path("trec/model1.run").read_text()
    with refused(bars, "no column for 'view'"):
        bars.evaluate("shapeClass", filter_by="view", queries=write("q.csv", "file,shape class\ncopy.png,Straight"))
    with refused(bars, "row 3.*gone.png"):
        bars.evaluate("shapeClass", queries=write("q.csv", "file,shape class\ncopy.png,Straight\ngone.png,Straight"))


def test_a_query_table_finds_taxa_by_the_columns_that_built_them(bars):
    rows = [f"bar-{n:03},{'Aus' if n % 2 else 'Bus'},{'minor' if n % 3 else 'major'}" for n in range(1, 37)]
    bars.annotate(write("taxa.csv", "\n".join(["name,genus,species", *rows])), map={"genus,species": "ol:taxon"})
    write("q.csv", "file,genus,species\nqueries/unknown-001.png,Bus,minor\nqueries/unknown-002.png,Aus,major")
    assert sorted(bars.evaluate("taxon", queries="q.csv").classes) == ["Aus major", "Bus minor"]


def test_marks_on_the_hits_of_an_outside_query(bars, cli):
    found = cli("search", "bars", "queries/unknown-001.png", "--format", "csv").out.splitlines()
    write("marks.csv", "\n".join([f"{found[0]},relevant", *(f"{row},{n < 7}" for n, row in enumerate(found[1:]))]))
    for queries in (None, "queries.csv"):
        model = bars.evaluate(qrels="marks.csv", queries=queries).models["model1"]
        assert (model["precision"], model["unjudged"]) == (0.7, 0)


def test_a_query_with_only_blank_marks_counts_and_is_the_worst(bars):
    result = bars.evaluate(
        qrels=write("m.csv", "query,name,Relevant?\nbar-001,bar-013,1\nbar-002,bar-014,"), k=35, figures="f"
    )
    assert len(result.queries) == 2
    assert "bar-001" in Path("f/best-queries.svg").read_text("utf-8") and "bar-002" in Path(
        "f/worst-queries.svg"
    ).read_text("utf-8")


def test_a_query_table_may_add_to_the_collections_annotations_but_not_differ(bars):
    bars.edit("bar-001", {"shapeClass": None})
    result = bars.evaluate("shapeClass", queries=write("q.csv", "file,shape class\nbar-001,Straight\nbar-002,Dumbbell"))
    assert (sorted(result.classes), result.images) == (["Dumbbell", "Straight"], 35)
    with refused(bars, "row 2: the collection has another shapeClass"):
        bars.evaluate("shapeClass", queries=write("q.csv", "file,shape class\nbar-002,Straight"))


def test_copies_saved_with_loss_are_held_out_together(collection):
    rows = ["file,kind"]
    for seed in range(30):
        with Image.open(save_noise(f"{seed}.png", seed)) as image:
            image.save(f"{seed}.jpg", quality=98)
        rows += [f"{seed}.{suffix},{'abc'[seed * 7 % 11 % 3]}" for suffix in ("png", "jpg")]
    collection.add(table=write("labels.csv", "\n".join(rows)), descriptor="pixels")
    result = collection.evaluate("kind")
    assert (
        result.groups == 30
        and result.models["model1"]["error_rate"] > 0.4
        and "60 images are copies" in result.notes[0]
    )
    assert collection.suggest("kind").accuracy < 0.6


def test_the_result_says_how_images_were_picked_and_grouped(blobs, cli):
    blobs.edit(blobs.names()[:6], {"dive": "one"})
    printed = cli("evaluate", "collection", "--relevant", "kind", "--has", "view=dorsal", "--group", "dive")
    assert "38 groups by dive, against 40 images that pass view=dorsal" in printed.out
    assert "cannot link 37 images" in printed.err
    few = blobs.evaluate("kind", group="view")
    assert few.models["model1"].intervals["map"] is None and "too few for an interval" in few.notes[-1]


def test_comparing_descriptors_gives_what_switching_does_and_stores_nothing(bars):
    before = bars.info()
    result = bars.evaluate("shapeClass", filter_by="view", queries="queries.csv", compare="pixels,shape")
    assert list(result.descriptors) == ["shape", "pixels"] and bars.info() == before
    assert next(each for each in result.differences if each.comparison == "pixels - shape, Model 1").mean < 0
    bars.add(descriptor="pixels")
    switched = bars.evaluate("shapeClass", filter_by="view", queries="queries.csv")
    assert switched.models["model2"].measures == result.descriptors["pixels"]["model2"].measures


def test_the_report_stands_alone_and_keeps_text_as_text(bars, cli):
    hostile = r"<script>$x_1$ \input{a} & 100%"
    bars.edit(bars.names(has="shapeClass=Straight"), {"shapeClass": hostile})
    arguments = ["--relevant", "shapeClass", "--filter-by", "view", "--report", "r.html", "--figures", "figures"]
    printed = cli("evaluate", "bars", *arguments, "--per", "class", "--format", "csv")
    assert len(list(csv.DictReader(io.StringIO(printed.out)))) == 12 and "simulated" in printed.err
    page = Path("r.html").read_text("utf-8")
    assert "<script" not in page and "Simulated data" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    figures = [base64.b64decode(each).decode() for each in re.findall(r'src="data:[^,]*,([^"]*)', page)]
    assert len(figures) == 5 and all("<script" not in each for each in figures) and figures[-1].count("<image") > 40
    assert {"curves.svg", "confusion.pdf", "comparison-simulated.tex"} < {
        each.name for each in Path("figures").iterdir()
    }
    latex = Path("figures/per-class-simulated.tex").read_text("utf-8")
    assert r"\textless{}script\textgreater{}\$x\_1\$ \textbackslash{}input\{a\} \& 100\%" in latex


def test_every_kind_of_filter_picks_the_images_that_take_part(blobs, cli):
    assert blobs.evaluate("kind", where="?image :specimen ?s FILTER(?s < ?end)", bind={"end": "s3"}).images == 46
    printed = cli("evaluate", "collection", "--relevant", "kind", "--bbox", "0,0,1,1", status=1)
    assert "--bbox needs images with positions" in printed.err


def test_json_and_the_printed_table(blobs, cli):
    arguments = ["evaluate", "collection", "--relevant", "kind", "--filter-by", "view", "--learn"]
    models = json.loads(cli(*arguments, "--format", "json").out)["models"]
    assert list(models) == ["model1", "model2", "model3"]
    table = cli(*arguments).out
    for model in models.values():
        low, high = model["intervals"]["map"]
        assert low < model["map"] < high and {"r_precision", "error_rate", "auc"} < model.keys()
        assert f"{model['map']:.3f} ({low:.3f} to {high:.3f})" in table
