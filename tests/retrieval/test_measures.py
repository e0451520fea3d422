from collections import defaultdict
from itertools import permutations

import ir_measures
import numpy as np
import pytest
from ir_measures import AP, IPrec, P, R, Rprec, SetF, Success
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from retrieval.gallery import Gallery, ranked
from retrieval.measures import FALSE_POSITIVE_RATES, RECALL_LEVELS, Rankings
from retrieval.resampling import Resampled


def rankings_of(lists, relevant, irrelevant):
    hits = np.zeros((len(lists), max(map(len, lists))), bool)
    for row, each in zip(hits, lists, strict=True):
        row[: len(each)] = each
    return Rankings(hits, np.array(list(map(len, lists))), np.array(relevant), np.array(irrelevant))


def random_case(seed, queries=25):
    """Each query has a shuffled gallery, of which a filter keeps none, some or all."""
    random = np.random.default_rng(seed)
    size = random.integers(3, 90)
    truths = random.random((queries, size)) < random.random((queries, 1))
    truths[:, 0], truths[:, 1] = True, False
    truths = random.permuted(truths, axis=1)
    kept = [0, size, *random.integers(size + 1, size=queries - 2)]
    lists = [truth[:count] for truth, count in zip(truths, kept, strict=True)]
    return truths, kept, rankings_of(lists, truths.sum(axis=1), (~truths).sum(axis=1))


@pytest.mark.parametrize(("run", "expected"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")])
def test_measures_equal_trec_evals_published_output(real_data, run, expected):
    def rows(name):
        return [line.split() for line in (real_data / "trec-eval" / name).read_text().splitlines()]

    relevant, scored = defaultdict(set), defaultdict(list)
    for query, _, document, grade in rows("qrels.test"):
        relevant[query].update([document] * int(grade))
    for query, _, document, _, score, *_ in rows(run):
        scored[query].append((float(score), document))
    lists = [[each in relevant[query] for _, each in sorted(scored[query], reverse=True)] for query in relevant]
    rankings = rankings_of(lists, list(map(len, relevant.values())), [10**6] * 3)

    measures = rankings.measures(10)
    ours = {"map": measures["map"], "Rprec": measures["r_precision"], "success_1": 1 - measures["error_rate"]}
    for k in (5, 10, 15, 20, 30, 100, 200, 500, 1000):
        at_k = rankings.measures(k)
        ours |= {f"P_{k}": at_k["precision"], f"recall_{k}": at_k["recall"], f"map_cut_{k}": at_k["map_at_k"]}
    for level, column in zip(RECALL_LEVELS, rankings.interpolated_precision().T, strict=True):
        ours[f"iprec_at_recall_{level:.2f}"] = column
    ours["set_F"] = np.array([rankings.measures(max(1, len(each)))["f"][n] for n, each in enumerate(lists)])
    published = {(name, query): value for name, query, value in rows(expected)}
    for name, values in ours.items():
        for query, value in zip([*relevant, "all"], [*values, values.mean()], strict=True):
            assert value == pytest.approx(float(published[name, query]), abs=5.1e-5), (name, query)


@pytest.mark.parametrize("seed", range(20))
def test_measures_equal_those_of_ir_measures(seed):
    truths, kept, rankings = random_case(seed)
    k = 1 + seed
    qrels = {str(query): {str(n): int(each) for n, each in enumerate(truth)} for query, truth in enumerate(truths)}

    def theirs(measure, depth=None):
        run = {str(query): {str(n): -float(n) for n in range(count)[:depth]} for query, count in enumerate(kept)}
        found = {int(each.query_id): each.value for each in ir_measures.iter_calc([measure], qrels, run)}
        return np.nan_to_num([found[query] for query in range(len(truths))])

    ours = rankings.measures(k)
    for name, measure in {"map": AP, "map_at_k": AP @ k, "precision": P @ k, "recall": R @ k}.items():
        assert ours[name] == pytest.approx(theirs(measure))
    assert ours["r_precision"] == pytest.approx(theirs(Rprec))
    assert ours["error_rate"] == pytest.approx(1 - theirs(Success @ 1))
    has_k = np.array(kept) >= k
    assert ours["f"][has_k] == pytest.approx(theirs(SetF, k)[has_k])
    for level, column in zip(RECALL_LEVELS, rankings.interpolated_precision().T, strict=True):
        # The trec_eval within ir_measures rounds recall up, and that of the published output to the nearest.
        agree = np.floor(level * rankings.relevant + 0.9) == np.floor(level * rankings.relevant + 0.5)
        assert column[agree] == pytest.approx(theirs(IPrec @ float(level))[agree])


@pytest.mark.parametrize("seed", range(8))
def test_roc_equals_scikit_learns_with_unranked_images_tied_last(seed):
    truths, kept, rankings = random_case(seed)
    ours, curves = rankings.measures(10), rankings.true_positive_rates()
    for query, (truth, count) in enumerate(zip(truths, kept, strict=True)):
        scores = -np.minimum(np.arange(len(truth)), count)
        assert ours["auc"][query] == pytest.approx(roc_auc_score(truth, scores))
        false, true, _ = roc_curve(truth, scores)
        assert curves[query] == pytest.approx(np.interp(FALSE_POSITIVE_RATES + 1e-12, false, true), abs=1e-8)
    assert ours["map"][1] == pytest.approx(average_precision_score(truths[1], -np.arange(truths.shape[1])))


def test_forms_within_the_top_k_and_the_bulls_eye_score():
    measures = rankings_of([[0, 1, 1, 0, 0, 0, 0, 1], [0, 0, 0, 0, 1]], [3, 1], [5, 4]).measures(4)
    assert measures["map_within_top_k"] == pytest.approx([(1 / 2 + 2 / 3) / 2, 0])
    assert measures["r_precision_within_top_k"] == pytest.approx([1 / 2, 0])
    assert measures["bulls_eye"] == pytest.approx([3 / 4, 1 / 2])  # With the query, 8 and 4 images are looked at.


@pytest.mark.parametrize(("hits", "missed"), [([1, 1, 0, 0, 0, 0], 0), ([1, 1, 1, 0], 2), ([1], 1), ([0, 0], 1)])
def test_random_order_is_the_mean_over_every_order(hits, missed):
    orders = list(permutations(hits))
    rankings = rankings_of(orders, [sum(hits) + missed] * len(orders), [7] * len(orders))
    for name, expected in rankings.in_random_order(3).items():
        assert expected == pytest.approx(rankings.measures(3)[name].mean()), name


@pytest.mark.parametrize("offset", [0, 1e7])
def test_whole_rankings_equal_a_plain_sort(offset):
    random = np.random.default_rng(0)
    vectors, candidates = random.normal(size=(300, 8)) + offset, random.random((40, 300)) < 0.6
    order = ranked(Gallery(vectors).squared_distances(vectors[:40]), candidates)
    for query, row, allowed in zip(vectors, order, candidates, strict=False):
        plain = np.argsort(np.linalg.norm(vectors - query, axis=1))
        assert row[: allowed.sum()].tolist() == plain[allowed[plain]].tolist()


def test_intervals_and_p_values_count_groups_and_not_queries():
    values = np.random.default_rng(0).normal(0.2, 1, (60, 1))
    alone = Resampled(values, np.arange(60))
    assert alone.intervals()[0] == pytest.approx(stats.ttest_1samp(values[:, 0], 0).confidence_interval(), abs=0.03)
    assert alone.p_values()[0] == pytest.approx(stats.ttest_1samp(values[:, 0], 0).pvalue, abs=0.015)
    repeated = Resampled(values.repeat(9, axis=0), np.arange(60).repeat(9))
    assert repeated.intervals() == pytest.approx(alone.intervals())
    assert repeated.p_values() == pytest.approx(alone.p_values())
    assert np.isnan(Resampled(values, np.zeros(60, int)).intervals()).all()
