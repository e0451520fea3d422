"""`Study`: collecting judgments one pair at a time."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Unpack

import numpy as np

from complexity.judgments import OUTCOMES
from complexity.pairs import MOST_CANDIDATES, Drawn, PairRules, next_pair, spread_out
from ontolens.arguments import check_keywords, texts
from ontolens.errors import OntolensError
from ontolens.names import Names
from ontolens.rating.importing import new_token
from ontolens.rating.options import check_options, study_name
from ontolens.rating.rate import rate_again
from ontolens.rating.tally import Tally
from ontolens.searching.filtering import FilterOptions, select
from ontolens.storage.judgments import Ballots, State, Vote, studies
from ontolens.storage.reader import Reader
from ontolens.tables.reading import as_cell
from ontolens.workspace import Workspace
from ontology.lexicon import fold

_DEFAULT_QUESTIONS = {"complexity": "Which image is more complex?"}


@dataclass(frozen=True)
class Pair:
    left: str
    right: str
    drawn: Drawn = "chosen"
    """Only `next_pair` can vouch that a pair is random."""
    id: str = field(default_factory=new_token)
    """A vote that is sent twice is stored once."""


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
    def question(self) -> str:
        with self._workspace.read() as view:
            default = _DEFAULT_QUESTIONS.get(self.name, f"Which image has more {self.name.replace('_', ' ')}?")
            return str(self._setting(view.reader).get("question", default))

    def configure(
        self,
        *,
        question: str | None = None,
        images: Iterable[str] | None = None,
        choice: Drawn | None = None,
        random_share: float | None = None,
        repeat_share: float | None = None,
    ) -> None:
        """Change what is given. Until `images` is set, pairs come from the whole collection."""
        if choice not in (None, "random", "chosen"):
            raise OntolensError(f"choice is 'random' or 'chosen', not {choice!r}.")
        shares = {"random_share": random_share, "repeat_share": repeat_share}
        for name, share in shares.items():
            if share is not None and not 0 <= share <= 1:
                raise OntolensError(f"{name} is from 0 to 1, not {share!r}.")
        changes: dict[str, Any] = {name: float(share) for name, share in shares.items() if share is not None}
        changes |= {"choice": choice} if choice else {}
        with self._workspace.write("study") as writer:
            setting, names = self._setting(writer), Names(writer, writer.base)
            setting["rules"] = setting.get("rules", {}) | changes
            if question is not None:
                setting["question"] = question
            if images is not None:
                setting["images"] = sorted({names.image(each).id for each in texts(images)})
                if len(setting["images"]) < 2:
                    raise OntolensError("A study needs two images or more.")
            writer.set_setting(f"study {self.name}", setting)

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

    def next_pair(self, rater: str = "", *, seed: int | None = None) -> Pair:
        """What this rater should judge next. Asking stores nothing."""
        rater = as_cell(rater)
        with self._workspace.read() as view:
            reader, setting = view.reader, self._setting(view.reader)
            offered = reader.image_ids(setting.get("images"))
            if len(offered) < 2:
                raise OntolensError(f"The study {self.name!r} has fewer than two images to judge.")
            tally = Tally.of(Ballots(reader, self.name).ballots(), offered)
            known = list(map(fold, tally.raters))
            number = known.index(fold(rater)) if fold(rater) in known else len(known)
            rules, random = PairRules(**setting.get("rules", {})), np.random.default_rng(seed)
            draw = next_pair(
                tally.judgments, tally.is_random, tally.images.searchsorted(offered), number, rules, random
            )
            left, right = reader.images_by_id(tally.images[[draw.left, draw.right]].tolist())
            return Pair(left.name, right.name, draw.drawn)

    def judge(self, pair: Pair, winner: str, rater: str = "", *, simulated: bool = False) -> None:
        """Store a verdict of "left", "same" or "right", and nothing else: `rate` brings the scores up to date."""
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
            earlier = ballots.with_token(pair.id)
            if earlier is None:
                ballots.add([vote])
            elif earlier[1].ballot != vote.ballot:
                raise OntolensError("This pair already has another verdict. Undo that first, or ask for a new pair.")

    def undo(self, pair: Pair) -> None:
        """Take back the verdict on a pair, which may then be judged again."""
        with self._workspace.turn(), self._workspace.database.append() as reader:
            ballots = Ballots(reader, self.name)
            if earlier := ballots.with_token(pair.id):
                ballots.set_aside([earlier[0]], State.CORRECTED)
            is_empty = not ballots.stamp()[0]
        if is_empty:  # `rate` would refuse the study, and so leave its scores standing.
            with self._workspace.write("rate") as writer:
                rate_again(writer, [self.name])
