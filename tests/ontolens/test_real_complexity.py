"""Against other people's judgments and reference scores. They are not distributed, so these need ONTOLENS_DATA."""

import csv
from importlib.util import find_spec

import numpy as np
import pytest

from complexity.judgments import POINTS_PER_LOGIT
from ontolens import rate


def reference(path, key, *columns, **where):
    rows = csv.DictReader(path.read_text("utf-8").splitlines())
    return {row[key]: [float(row[each]) for each in columns] for row in rows if where.items() <= row.items()}


@pytest.mark.parametrize(
    ("file", "counts", "best"),
    [
        ("clark-2018/judgments.csv", (4592, 82, 56), "P012.jpg"),
        ("spehar-2016/judgments.csv", (3600, 9, 50), "Fracts1"),
        ("llmfao/crowd-comparisons.csv", (8931, 59, 124), "GPT 4"),
        ("pwcmp/ex3_tmo_cmp_data.csv", (1213, 7, 18), "irawan05"),
    ],
)
def test_read_unaided(real_data, file, counts, best):
    ratings = rate(real_data / "judgments" / file)
    assert (ratings.judgments, len(ratings.scores), len(ratings.raters), ratings.scores[0].name) == (*counts, best)


def test_elo_in_file_order_and_bradley_terry_with_ties(real_data):
    folder = real_data / "judgments/llmfao"
    scores = rate(folder / "crowd-comparisons.csv", k=4, shuffles=0).scores
    elo, strengths = (
        reference(folder / "evalica-golden.csv", "item", "score", algorithm=each) for each in ("elo", "bradley_terry")
    )
    assert {each.name: [each.elo] for each in scores} == {
        name: pytest.approx(value, rel=1e-12) for name, value in elo.items()
    }
    expected = np.log([strengths[each.name][0] for each in scores]) * POINTS_PER_LOGIT
    assert [each.bradley_terry for each in scores] == pytest.approx(1000 + expected - expected.mean(), abs=1)


@pytest.mark.parametrize(("study", "correlation"), [("clark-2018", 0.9999), ("spehar-2016", 0.9996)])
def test_shuffled_elo_and_bradley_terry(real_data, study, correlation):
    folder = real_data / "judgments" / study
    scores = rate(folder / "judgments.csv", k=100, start=0).scores
    elo, fitted = (
        reference(folder / "elo_results.csv", "name", "value"),
        reference(folder / "btm_results.csv", "individual", "theta", "se.theta"),
    )
    ours, theirs = np.array([(each.elo, *elo[each.name]) for each in scores]).T
    assert round(np.corrcoef(ours, theirs)[0, 1], 4) >= correlation
    assert np.abs(ours - theirs).max() < 10
    theta, error = np.array([fitted[each.name] for each in scores]).T
    assert [each.bradley_terry / POINTS_PER_LOGIT for each in scores] == pytest.approx(theta - theta.mean(), abs=0.01)
    # The reference takes the opponents' scores as known. Ours are from the mean of n, which shrinks them by 1 / n.
    expected = error * (1 - 1 / len(scores))
    assert [each.standard_error / POINTS_PER_LOGIT for each in scores] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("descriptor", "least"), [("auto", 0.78), ("deep", 0.87)])
def test_photographs(collection, real_data, descriptor, least):
    if descriptor == "deep" and not find_spec("torch"):
        pytest.skip("the deep extra is not installed")
    collection.add(table=real_data / "photo-complexity/labels.csv", descriptor=descriptor)
    report = collection.predict("complexity")
    assert report.spearman >= least
    assert report.coverage == pytest.approx(0.95, abs=0.04)
