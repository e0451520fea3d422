"""`Study`: collecting judgments one pair at a time."""

import numbers
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Unpack

import numpy as np

from complexity.judgments import OUTCOMES
from complexity.pairs import MOST_CANDIDATES, Draw, Drawn, PairRules, spread_out
from ontolens.arguments import check_keywords, texts
from ontolens.computed import estimate_source, scores_source
from ontolens.errors import OntolensError, counted
from ontolens.names import Names
from ontolens.rating.importing import new_token
from ontolens.rating.ledger import current_ledger
from ontolens.rating.options import check_options, study_name
from ontolens.rating.progress import Progress, progress
from ontolens.rating.rate import rate_again, refresh
from ontolens.rating.storing import is_behind
from ontolens.searching.filtering import FilterOptions, select
from ontolens.storage.judgments import Attempt, Ballots, Vote, studies
from ontolens.storage.reader import Reader
from ontolens.tables.reading import as_cell
from ontolens.workspace import Workspace

_DEFAULT_QUESTIONS = {"complexity": "Which image is more complex?"}


@dataclass(frozen=True)
class Pair:
    left: str
    right: str
    drawn: Drawn = "chosen"
    """Only `next_pair` can vouch that a pair is random."""
    id: str = field(default_factory=new_token)
    """A vote that is sent twice is stored once."""
    numbers: tuple[int, int] | None = field(default=None, repr=False)
    """Of the two images, which keep them whatever their names become. See `Study.image_name`."""


@dataclass(frozen=True)
class Outline:
    """A study's settings and size."""

    name: str
    question: str
    images: int
    all_images: bool
    """Whether the images are the whole collection, those added later included."""
    choice: Drawn
    random_share: float
    repeat_share: float
    judgments: int
    raters: int
    simulated_images: bool
    simulated_raters: bool
    read_only: bool
    score_property: str
    """Such as ol:eloScore, for the judged images."""
    estimate_property: str
    """Such as ol:complexity, which `predict` gives to every image."""
    is_predicted: bool


class ConflictingVerdictError(OntolensError):
    """The verdict does not follow on those that the pair already has."""


def study_names(reader: Reader) -> list[str]:
    set_up = reader.values("SELECT substr(key, 7) FROM settings WHERE key GLOB 'study *'")
    return sorted({*set_up, *studies(reader)})


class Study:
    """One question, the images to judge, and how their pairs are drawn."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self.name = study_name(name)

    def __repr__(self) -> str:
        return f"Study({self.name!r})"

    def _setting(self, reader: Reader) -> dict[str, Any]:
        return dict(reader.setting(f"study {self.name}", {}))

    @property
    def exists(self) -> bool:
        """Whether it was set up, or has judgments."""
        with self._workspace.read() as view:
            is_set_up = view.reader.value("SELECT 1 FROM settings WHERE key = ?", f"study {self.name}")
            return bool(is_set_up) or Ballots(view.reader, self.name).has_any()

    @property
    def is_read_only(self) -> bool:
        return not self._workspace.database.is_writable

    @property
    def question(self) -> str:
        with self._workspace.read() as view:
            default = _DEFAULT_QUESTIONS.get(self.name, f"Which image has more {self.name.replace('_', ' ')}?")
            return str(self._setting(view.reader).get("question", default))

    def outline(self) -> Outline:
        with current_ledger(self._workspace, self.name) as (ledger, _):
            images, judgments, raters = ledger.sizes()
        with self._workspace.read() as view:
            setting = self._setting(view.reader)
            simulated_images, simulated_raters = view.has_simulated, Ballots(view.reader, self.name).has_simulated()
            estimate = estimate_source(self.name)
            is_predicted = view.reader.is_in_force(estimate)
        return Outline(
            name=self.name,
            question=self.question,
            images=images,
            all_images="images" not in setting,
            **asdict(PairRules(**setting.get("rules", {}))),
            judgments=judgments,
            raters=raters,
            simulated_images=simulated_images,
            simulated_raters=simulated_raters,
            read_only=self.is_read_only,
            score_property=scores_source(self.name).name,
            estimate_property=estimate.name,
            is_predicted=is_predicted,
        )

    def configure(
        self,
        *,
        question: str | None = None,
        images: Iterable[str] | None = None,
        all_images: bool = False,
        choice: Drawn | None = None,
        random_share: float | None = None,
        repeat_share: float | None = None,
    ) -> None:
        """Change what is given. Until `images` is set, and again after `all_images`, pairs come from all."""
        if all_images and images is not None:
            raise OntolensError("Give either images or all_images, and not both.")
        if choice not in (None, "random", "chosen"):
            raise OntolensError(f"choice is 'random' or 'chosen', not {choice!r}.")
        shares = {"random_share": random_share, "repeat_share": repeat_share}
        for name, share in shares.items():
            if share is not None and not 0 <= share <= 1:
                raise OntolensError(f"{name} is from 0 to 1, not {share!r}.")
        changes: dict[str, Any] = {name: float(share) for name, share in shares.items() if share is not None}
        changes |= {"choice": choice} if choice else {}
        chosen = None if images is None else self._ids_of(images)
        with self._workspace.write("study") as writer:
            setting = self._setting(writer)
            setting["rules"] = setting.get("rules", {}) | changes
            if question is not None:
                setting["question"] = question
            if chosen:
                setting["images"] = chosen
            elif all_images:
                setting.pop("images", None)
            writer.set_setting(f"study {self.name}", setting)

    def _ids_of(self, images: Iterable[str]) -> list[int]:
        with self._workspace.read() as view:
            names = Names(view.reader, view.reader.base)
            ids = sorted({names.image(each).id for each in texts(images)})
        if len(ids) < 2:
            raise OntolensError(f"A study needs two images or more, and this one would have {len(ids)}.")
        return ids

    def sample(self, count: int, *, seed: int = 0, **filters: Unpack[FilterOptions]) -> list[str]:
        """Up to `count` names of images that differ as much as those that pass the filter do."""
        if not isinstance(count, numbers.Integral) or not 1 <= count <= MOST_CANDIDATES:
            raise OntolensError(f"A sample has from 1 to {MOST_CANDIDATES:,} images, not {count!r}.")
        check_keywords(filters, FilterOptions)
        check_options({"seed": seed})
        with self._workspace.read() as view:
            rows = np.flatnonzero(select(view, self._workspace.engine, filters).mask)
            rows = np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_CANDIDATES])
            chosen = rows[spread_out(view.plain_space.matrix[rows], count, seed)] if len(rows) else rows
            return sorted(view.reader.names_in_rows(chosen.tolist()).values())

    def next_pair(
        self, rater: str = "", *, seed: int | None = None, waiting: Iterable[Pair] = (), without: Iterable[int] = ()
    ) -> Pair:
        """What this rater should judge next. Asking stores nothing.

        To draw ahead, give the pairs that the rater holds as `waiting`. `without` are numbers of images to pass over.
        """
        with current_ledger(self._workspace, self.name) as (ledger, reader):
            ballots = Ballots(reader, self.name)
            unjudged = (pair for pair in waiting if not any(each.counts for each in ballots.attempts(pair.id)))
            held = [Draw(*(pair.numbers or _numbers(reader, pair)), pair.drawn) for pair in unjudged]
            draw = ledger.draw(as_cell(rater), held, without, np.random.default_rng(seed))
            left, right = reader.images_by_id([draw.left, draw.right])
            return Pair(left.name, right.name, draw.drawn, numbers=(left.id, right.id))

    def image_name(self, number: int) -> str | None:
        """The present name behind one of a pair's `numbers`. None if the image was removed."""
        with self._workspace.read() as view:
            return next((image.name for image in view.reader.images_by_id([number])), None)

    def judged_by(self, rater: str) -> int:
        """How many of this rater's judgments count."""
        with current_ledger(self._workspace, self.name) as (ledger, _):
            return ledger.judged_by(as_cell(rater))

    def judge(
        self, pair: Pair, winner: str, rater: str = "", *, simulated: bool = False, attempt: int | None = None
    ) -> None:
        """Store a verdict of "left", "same" or "right", and nothing else: `refresh` brings the scores up to date.

        `attempt` is the number of verdicts on this pair that were undone before. Where calls may arrive twice or
        late, it keeps an undone verdict from coming back.
        """
        if winner not in OUTCOMES:
            raise OntolensError(f"The winner is 'left', 'same' or 'right', not {winner!r}.")
        if pair.drawn not in ("random", "chosen") or not pair.id:
            raise OntolensError(f"A pair has an id, and is drawn 'random' or 'chosen', unlike {pair!r}.")
        with self._workspace.turn(), self._workspace.database.append() as reader:
            ballots, names = Ballots(reader, self.name), Names(reader, None)
            left, right = names.image(pair.left), names.image(pair.right)
            if left == right:
                raise OntolensError(f"{left.name} cannot be compared with itself.")
            said = (left.id, right.id, as_cell(rater), left.name, right.name, OUTCOMES[winner])
            vote = Vote(*said, pair.drawn, simulated, datetime.now(UTC).isoformat(timespec="seconds"), pair.id, "")
            if _is_new(vote, attempt, ballots.attempts(pair.id)):
                ballots.add([vote])

    def undo(self, pair: Pair, *, attempt: int | None = None) -> None:
        """Take back the verdict on a pair, or only that of one `attempt`. The pair may then be judged again."""
        with self._workspace.turn(), self._workspace.database.append() as reader:
            ballots = Ballots(reader, self.name)
            for number, earlier in enumerate(ballots.attempts(pair.id)):
                if attempt in (None, number):
                    ballots.undo(earlier.id)
            is_empty = not ballots.has_any(of_present_images=True)
        if is_empty:  # `rate` would refuse the study, and so leave its scores standing.
            with self._workspace.write("rate") as writer:
                rate_again(writer, [self.name])

    @property
    def is_behind(self) -> bool:
        """Whether judgments were made or undone since the scores were stored."""
        with self._workspace.read() as view:
            return is_behind(view.reader, self.name)

    def refresh(self) -> bool:
        """Store scores that are behind, as the last `rate` did, while votes go on. Gives whether it wrote."""
        return refresh(self._workspace, self.name)

    def progress(self) -> Progress:
        """How reliable the ranking of the study's images is, and how many more judgments it needs."""
        with self._workspace.read() as view:
            setting = self._setting(view.reader)
            rules = PairRules(**setting.get("rules", {}))
            random_share = rules.random_share if rules.choice == "chosen" else 1
            return progress(view.reader, self.name, setting.get("images"), random_share)


def _numbers(reader: Reader, pair: Pair) -> tuple[int, int]:
    names = Names(reader, None)
    return names.image(pair.left).id, names.image(pair.right).id


def _is_new(vote: Vote, attempt: int | None, earlier: list[Attempt]) -> bool:
    if attempt is not None and not 0 <= attempt <= len(earlier):
        raise ConflictingVerdictError(
            f"This pair cannot be at attempt {attempt}, after {counted(len(earlier), 'verdict')}."
        )
    if attempt is not None and attempt < len(earlier) and not earlier[attempt].counts:
        return False
    standing = [each.vote.ballot for each in earlier if each.counts]
    if standing not in ([], [vote.ballot]):
        raise ConflictingVerdictError("This pair already has another verdict. Undo that first, or ask for a new pair.")
    return not standing
