"""What an evaluation is to do."""

import numbers
from collections.abc import Sequence
from typing import IO

from ontolens.errors import OntolensError
from ontolens.files import StrPath
from ontolens.searching.filtering import FilterOptions

MOST_IMAGES = 100_000  # Unless `gallery` says otherwise. Each takes some 8 kB while queries are ranked.


class EvaluateOptions(FilterOptions, total=False):
    """The filter picks the images that take part."""

    filter_by: str | Sequence[str] | None
    """Model 2 keeps the images that share the query's values of these properties."""
    group: str | Sequence[str] | None
    """Images that share a value of one of these are never each other's candidates."""
    queries: StrPath | None
    """A table of query images and their annotations. Without it, every image is a query in turn."""
    qrels: StrPath | None
    """Relevance as it was marked, in TREC's format or as a table."""
    marks: bool
    """Relevance as it is marked in the collection. Without `filter_by`, Model 2 uses the filters kept with them."""
    complete: bool
    """Whether every image that is not marked is irrelevant."""
    learn: bool
    compare: str | Sequence[str] | None
    """Other descriptors to evaluate on the same queries."""
    k: int
    sample: int | None
    """Use only this many of the queries."""
    gallery: int | None
    """Use only this many of the images: 100,000 unless given."""
    key: str | None
    encoding: str | None
    pixel_size: float | None
    """Of outside queries."""
    report: StrPath | IO[bytes] | None
    figures: StrPath | None
    trec: StrPath | None
    """A folder for the runs and qrels."""
    depth: int | None
    """How many hits of each query go into a run."""


def check_options(options: EvaluateOptions, has_relevant: bool) -> None:
    for name in ("k", "sample", "gallery", "depth"):
        if (value := options.get(name)) is not None and not (
            isinstance(value, numbers.Integral) and 0 < int(value) < 2**31
        ):
            raise OntolensError(f"--{name} must be a whole number from 1 to two billion, not {value!r}.")
    if sum(map(bool, (has_relevant, options.get("qrels"), options.get("marks")))) != 1:
        raise OntolensError("Say what is relevant: give either --relevant COLS, --marks or --qrels FILE.")
    if options.get("complete") and has_relevant:
        raise OntolensError("--complete applies to --qrels and --marks, and neither was given.")
    if options.get("learn") and not has_relevant:
        raise OntolensError("--learn learns from the --relevant columns, and marks have none.")
    for name, needed in (("depth", "trec"), ("key", "queries")):
        if options.get(name) and not options.get(needed):
            raise OntolensError(f"--{name.replace('_', '-')} applies to --{needed}, which was not given.")
