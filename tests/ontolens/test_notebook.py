"""Results as a notebook shows them, as DataFrames and as figures."""

import base64
import io
import re
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import refused, write
from PIL import Image
from scipy import stats
from studies import vote_rows, write_votes

from ontolens import OntolensError, rate

HOSTILE = '<script>"$x$" & y'


def pictures(result):
    found = re.findall(r'src="data:image/\w+;base64,([^"]*)', result._repr_html_())
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def text(result):
    """Also checks that users' text is not markup."""
    page = result._repr_html_()
    assert "<script" not in page
    return " ".join(re.sub("<[^>]*>", " ", page).split())


def kinds(frame):
    return {
        name: "text" if pd.api.types.is_string_dtype(frame[name].dropna()) else str(frame[name].dtype) for name in frame
    }


def test_hits_show_their_own_pictures_after_the_collection_is_closed(collection):
    for name, level in (("a", 0), ("b", 90), ("c", 255)):
        Image.new("L", (32, 32), level).save(f"{name}.png")
    collection.add("a.png", "b.png", "c.png", descriptor="pixels", pixel_size=0.1)
    collection.edit("b", {"site": HOSTILE, "simulated": True})
    hits, several = collection.search("a"), collection.search(["a", Image.new("L", (32, 32), 255)], k=1)
    explained = collection.search("a", has="site", explain=True)
    levels = {name: np.mean(Image.open(io.BytesIO(collection.picture(name)))) for name in collection.names()}
    collection.close()

    def shown(result):
        return pytest.approx(list(map(np.mean, pictures(result))), abs=2)

    assert [levels[name] for name in ("a.png", *(hit.name for hit in hits))] == shown(hits)
    assert [levels[hits[1].name]] == shown(hits[1]) and len(pictures(hits[:1])) == 2 and len(pictures(several)) == 4
    assert "site: &lt;script&gt;&#34;$x$&#34; &amp; y" in text(hits) and "Simulated data" in text(hits)
    assert "pixelSize" not in text(hits) and "(edits)" in text(explained)
    assert repr(hits).splitlines()[0] == "Nearest to a.png (2 candidates, no filter)"
    assert repr(hits).endswith("Simulated data.")

    Path("c.png").unlink()
    shutil.rmtree("collection/cache/thumbnails")
    assert len(pictures(hits)) == 2 and "no image file" in text(hits)
    shutil.rmtree("collection")
    assert pictures(hits) == [] and "c.png" in text(hits) and hits[0].name in text(hits[0])
    assert not Path("collection").exists()


def test_vectors_show_as_a_table_of_bounded_length(collection):
    collection.add_vectors([f"{HOSTILE}{n}" for n in range(100)], np.arange(100.0)[:, None], {HOSTILE: range(100)})
    hits = collection.search(vector=[0], k=90)
    assert hits._repr_html_().count("<tr>") == 41 and "The first 40 rows of 90." in text(hits)
    assert "distance 1 " in text(hits[1]) and repr(hits).endswith("and 70 more")
    assert "The first 10 results of 12." in text(collection.search(vector=np.zeros((12, 1))))
    assert "No image passes" in text(collection.search(vector=[0], has={HOSTILE: 200}))


def test_a_frame_of_hits_keeps_each_kind_of_value(collection):
    annotations = {
        "count": [1, None, 3],
        "depth": [1, 2.5, None],
        "wet": [True, None, False],
        "day": [date(2024, 5, 31), None, date(1600, 1, 1)],
        "code": ["007", "x", None],
        "rank": ["genus", ["genus", "species"], None],
    }
    collection.add_vectors(list("abc"), [[0], [1], [3]], annotations)
    frame = collection.search(vector=[0]).to_dataframe()
    assert kinds(frame) == {
        **{"rank": "int64", "name": "text", "distance": "float64", "query": "text", "count": "Int64"},
        **{"depth": "float64", "wet": "boolean", "day": "datetime64[us]", "code": "text", ":rank": "object"},
    }
    assert frame["distance"].tolist() == [0, 1, 3] and frame["code"][0] == "007" and frame["day"][2].year == 1600
    assert frame.explode(":rank").groupby(":rank").size().to_dict() == {"genus": 2, "species": 1}
    both = collection.search(["a", "c"], k=1).to_dataframe()
    assert both[["query", "name"]].to_numpy().tolist() == [["a", "b"], ["c", "b"]]
    nothing = collection.search("a", has="count>9").to_dataframe()
    assert nothing.empty and (nothing["rank"].dtype, nothing["distance"].dtype) == ("int64", "float64")


def test_sparql_results_name_images_and_terms_as_hits_do(chips):
    chips.edit("a", {"bottom type": "Clutter", "host": HOSTILE})
    answer = chips.sparql("SELECT * { ?image ol:bottomType ?type ; :host ?host }")
    odd = chips.sparql(
        """SELECT * { VALUES (?big ?zoned ?mixed) { (99999999999999999999 "2024-01-01T12:00:00+02:00"^^xsd:dateTime 1)
        (1 UNDEF true) } }"""
    ).to_dataframe()
    chips.close()
    assert answer.to_dataframe().to_dict("records") == [{"image": "chips/a.png", "type": "Clutter", "host": HOSTILE}]
    assert answer.to_dataframe(labels=False)["type"][0] == "urn:ontolens:vocabulary#Clutter"
    assert len(pictures(answer)) == 1 and "chips/a.png ol:Clutter" in text(answer)
    assert odd["big"][0] == 10**20 - 1 and odd["zoned"][0].hour == 10 and odd["mixed"][1] is True


@pytest.fixture
def evaluation(collection):
    kinds = np.arange(24) % 3
    vectors = np.random.default_rng(0).normal(kinds[:, None], 1, (24, 2))
    annotations = {"kind": [[HOSTILE, "b", "c"][each] for each in kinds], "site": ["A", "B"] * 12}
    collection.add_vectors([f"v{n}" for n in range(24)], vectors, annotations | {"simulated": [True] * 24})
    with collection:
        return collection.evaluate("kind,site", filter_by="site")


def test_an_evaluation_as_a_table_and_as_frames(evaluation):
    first, second = (evaluation.models[each]["map"] for each in ("model1", "model2"))
    assert re.search(
        rf"Model 1 against Model 2 Simulated data.* MAP {first:.3f} \(.*?\) {second:.3f} ", text(evaluation)
    )
    assert repr(evaluation).endswith(f"on simulated data. MAP: Model 1 {first:.3f}, Model 2 {second:.3f}>")
    assert evaluation.to_dataframe().set_index(["model", "measure"])["value"]["model2", "map"] == second
    for per in ("query", "class"):
        assert evaluation.to_dataframe(per).groupby("model")["map"].mean().tolist() == pytest.approx([first, second])
    differences = evaluation.to_dataframe("difference")
    assert differences["mean"][0] == pytest.approx(second - first) and differences["p_value"].dtype == float
    with pytest.raises(OntolensError, match="measure, query, class"):
        evaluation.to_dataframe("image")


def test_figures_fit_a_column_and_keep_their_style_when_saved(evaluation):
    settings = dict(matplotlib.rcParams)
    figures = evaluation.figures(3.4, {"font.family": "serif", "font.serif": "STIXGeneral"})
    assert list(figures) == ["comparison", "curves", "confusion", "best-queries", "worst-queries"]
    assert {(each.get_figwidth(), each.get_suptitle()) for each in figures.values()} == {(3.4, "Simulated data")}
    means = [line.get_xdata()[0] for line in figures["comparison"].axes[0].lines if line.get_label().startswith("Mod")]
    assert means == [each["map"] for each in evaluation.models.values()]
    figures["confusion"].savefig("confusion.pdf")
    saved = Path("confusion.pdf").read_bytes()
    assert b"STIXGeneral" in saved and b"Type3" not in saved and dict(matplotlib.rcParams) == settings
    assert pictures(figures["comparison"])[0].width == 680
    for arguments, message in (((85,), "inches"), ((7, {"font.sise": 9}), "Did you mean font.size")):
        with pytest.raises(OntolensError, match=message):
            evaluation.figures(*arguments)


def test_pandas_is_optional_and_a_search_loads_nothing_for_display(points):
    code = """import sys; sys.modules["pandas"] = None
from ontolens import Collection, OntolensError
hits = Collection("collection").search("p0")
print({"jinja2", "PIL", "matplotlib", "ontolens.notebook"} & set(sys.modules), "p1" in hits._repr_html_())
try:
    hits.to_dataframe()
except OntolensError as error:
    print(error)"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.startswith("set() True") and 'pip install ".[notebook]"' in printed


def test_correlations_are_scipys_and_the_strongest_comes_first(collection):
    random = np.random.default_rng(0)
    score = random.normal(size=80).round(1)
    columns = {"weak": (score + 3 * random.normal(size=80)).round(0), HOSTILE: 0.3 * random.normal(size=80) - score}
    extra = {"flat": [1] * 80, "gappy": [None, *range(79)], "site": ["A", "B"] * 40, "pair": np.arange(80) // 2}
    collection.add_vectors([f"v{n}" for n in range(80)], np.eye(80), {"score": score, **columns, **extra})
    found = collection.correlate("score", [*columns, "flat"])
    assert [each.metric for each in found.metrics] == [HOSTILE, "weak"] and "same value: flat" in text(found)
    for each in found.metrics:
        pair = (score, columns[each.metric])
        assert each.spearman == pytest.approx(stats.spearmanr(*pair).statistic)
        assert each.r_squared == pytest.approx(stats.pearsonr(*pair).statistic ** 2)

    def spearman(x, y, axis):
        return stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis).statistic

    reference = stats.bootstrap(pair, spearman, paired=True, method="percentile", rng=random).confidence_interval
    weak = found.to_dataframe().iloc[1]
    assert (weak["low"], weak["high"]) == pytest.approx(reference, abs=0.04)
    assert 0 < weak["gap_low"] < weak["gap"] < weak["gap_high"]
    assert list(found.figures(3.4)) == ["correlations", "metrics"]

    some = collection.correlate("score", "gappy", has="site=A")
    assert (some.images, some.notes) == (39, ["Left out 1 scored image with no gappy."])
    assert collection.correlate("score", "weak", group="pair").groups == 40
    assert collection.correlate("score", "weak", group="site").metrics[0].interval is None
    for arguments, message in (
        ((), "Run `rate` first"),
        (("score",), "Run `measure` first"),
        (("score", "site"), "Only numbers"),
        (("flat", "weak"), "that differ in flat"),
        (("score", "flat"), "same value"),
    ):
        with refused(collection, message):
            collection.correlate(*arguments)


def test_ratings_and_their_metrics(chips):
    reports = [chips.add("chips"), chips.measure()]
    assert list(map(repr, reports)) == list(map(str, reports))
    ratings = chips.rate(write("votes.csv", f"rater,left,right,winner\n{HOSTILE[:8]},a,b,left\nr,b,c,left\nr,c,d,left"))
    assert len(chips.correlate().metrics) == 7 and "flattered" in chips.correlate(metrics="bradleyTerry").notes[-1]
    chips.close()
    assert ratings.to_dataframe()["elo"].tolist() == [each.elo for each in ratings.scores] and "a.png" in text(ratings)
    raters = ratings.to_dataframe("raters")
    assert (raters["self_consistency"].dtype, raters["flagged"].dtype) == (float, bool)
    assert ratings.to_dataframe("agreement")["pairs"].dtype == "int64" and "collection" not in ratings.to_dict()
    assert {"samples", "ranking", "metrics"} <= ratings.figures(3.4).keys()
    assert list(rate(write_votes("alone.csv", vote_rows(range(5), 20))).figures()) == ["ranking"]


def test_listings_suggestions_and_summaries(collection):
    labels = [[HOSTILE, "b"][n % 2] if n else None for n in range(120)]
    collection.add_vectors(
        [f"v{n}" for n in range(120)], np.arange(120)[:, None] % 2 * 500 + np.arange(120)[:, None], {"kind": labels}
    )
    assert collection.to_dataframe()["kind"].fillna("").tolist() == [each or "" for each in labels]
    assert len(collection.to_dataframe(has="kind=b")) == 60 and "100 of 120 images" in text(collection.browse())
    suggestions = collection.suggest("kind")
    assert suggestions.to_dataframe()[["name", "nearest"]].to_numpy().tolist() == [["v0", HOSTILE]]
    assert suggestions.to_dataframe("doubtful")["doubt"].dtype == float and "v0" in text(suggestions)
    assert "b (60)" in text(collection.info()) and "0 problems" in text(collection.check())


def test_a_report_shows_no_option_of_the_command_line(points):
    points.mark("p0", "p1", True)
    assert "--complete" in " ".join(points.evaluate(marks=True, group="host", report="report.html").notes)
    page = re.sub("<span hidden>.*?</span>", "", Path("report.html").read_text("utf-8"))
    assert "cannot link" in page and "Only some images are marked" in page and not re.search("--[a-z]", page)
