"""The `evaluate` operation. matplotlib is imported only for a report."""

from contextlib import ExitStack

from ontolens.arguments import optional_path
from ontolens.cache.view import View
from ontolens.evaluating.options import EvaluateOptions, check_options
from ontolens.evaluating.results import Evaluation
from ontolens.evaluating.running import run
from ontolens.evaluating.setting_up import set_up
from ontolens.evaluating.summing_up import Outcomes, sum_up
from ontolens.evaluating.trec import TrecFiles
from ontolens.evaluating.trial import Trial
from ontolens.evaluating.vectors import new_vectors, other_descriptors
from ontolens.reports.destinations import destination
from ontolens.searching.conditions import Columns, used_properties
from ontology.sparql.engine import Engine
from retrieval.index import Floats


def evaluate(view: View, engine: Engine, relevant: Columns, options: EvaluateOptions) -> Evaluation:
    properties = used_properties(view, relevant)
    check_options(options, bool(properties))
    report, figures = destination(options.get("report")), optional_path(options.get("figures"))
    if report or figures:
        from ontolens.reports.page import check_places

        check_places(report, figures)
    with ExitStack() as stack:
        trial, vectors = set_up(view, engine, properties, options, stack)
        evaluation = _run_all(view, trial, vectors, options)
        if report or figures:
            from ontolens.reports.model_comparison import report_on_evaluation

            report_on_evaluation(view, evaluation, report, figures)
    return evaluation


def _run_all(view: View, trial: Trial, vectors: Floats, options: EvaluateOptions) -> Evaluation:
    """Under each descriptor."""
    own, others = view.reader.setting("descriptor")["name"], other_descriptors(view, options.get("compare"))
    k, learn, trec = int(options.get("k") or 10), options.get("learn", False), optional_path(options.get("trec"))
    with ExitStack() as stack:
        models = ["model1", *["model2"] * bool(trial.filter), *["model3"] * learn]
        runs = [prefix + model for prefix in ("", *(f"{each}-" for each in others)) for model in models]
        files = TrecFiles(trec, trial, runs, options.get("depth"), stack) if trec else None
        outcomes: Outcomes = {own: run(trial, vectors, k, learn, files)}
        for name in others:
            if files:
                files.prefix = f"{name}-"
            outcomes[name] = run(trial, new_vectors(view, name, trial.images), k, learn, files)
        return sum_up(trial, outcomes, k, view.reader.root)
