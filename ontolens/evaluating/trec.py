"""Writing runs and qrels in TREC's formats."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ontolens.errors import OntolensError
from ontolens.evaluating.trial import Matrix, Trial
from ontolens.files import claimed, replacing
from retrieval.index import Rows

MOST_LINES = 25_000_000


class TrecFiles:
    """Scores fall by one with each rank, since trec_eval would break ties in distance by name."""

    def __init__(self, folder: Path, trial: Trial, runs: Sequence[str], depth: int | None, stack: ExitStack) -> None:
        if (lines := len(trial.queries) * min(depth or len(trial.gallery), len(trial.gallery))) > MOST_LINES:
            raise OntolensError(
                f"A run would have {lines:,} lines, and the limit is {MOST_LINES:,}. Give --depth or --sample."
            )
        self._depth = depth
        self._lists_irrelevant = depth is None or trial.is_partial
        self._mark = "-simulated" * trial.is_simulated
        self._names = np.array([_escaped(image.name) for image in trial.images], object)
        files = {"qrels": "qrels.txt"} | {run: f"{run}.run" for run in runs}
        stack.enter_context(claimed(folder, list(files.values()), "trec", "--trec"))
        self._files = {key: stack.enter_context(replacing(folder / name)) for key, name in files.items()}
        self.prefix = ""
        """Of the runs that follow."""

    def qrels(self, queries: Rows, gallery: Rows, is_listed: Matrix, is_relevant: Matrix) -> None:
        if self.prefix:
            return
        listed = is_listed if self._lists_irrelevant else is_relevant
        for query, row, grades in zip(self._names[queries], listed, is_relevant, strict=True):
            pairs = zip(self._names[gallery[row]], grades[row].tolist(), strict=True)
            self._files["qrels"].write("".join(f"{query} 0 {name} {grade:d}\n" for name, grade in pairs).encode())

    def run(self, model: str, queries: Rows, order: Rows, lengths: Rows) -> None:
        tag = self.prefix + model
        for query, row, length in zip(self._names[queries], order, lengths.tolist(), strict=True):
            hits = enumerate(self._names[row[:length][: self._depth]], 1)
            lines = (f"{query} Q0 {name} {rank} {length + 1 - rank} {tag}{self._mark}\n" for rank, name in hits)
            self._files[tag].write("".join(lines).encode())


def _escaped(name: str) -> str:
    return re.sub(r"^#|[\s%\x00-\x1f]", lambda found: quote(found[0]), name)
