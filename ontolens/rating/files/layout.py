"""Finding which column of a judgments file holds what."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from ontolens.errors import OntolensError, listed
from ontolens.storage.judgments import EXPORTED_ID
from ontolens.tables.reading import Table
from ontology.lexicon import did_you_mean

ROLES = {
    "rater": "who judged",
    "left": "the left image",
    "right": "the right image",
    "winner": "left, same or right, or the winner's name",
    "left_won": "whether the left image won",
    "right_won": "whether the right image won",
    "chosen": "the image that won",
    "not_chosen": "the image that lost",
    "tie": "whether it was a tie",
    "study": "the question",
    "drawn": "how the pair was drawn",
    "simulated": "whether the rater is simulated",
    "time": "when",
    "ignore": "not read",
}
EXPORTED_ROLES = {"id": "the judgment's id"}  # Never mapped: a user's own ids need not be unique across files.
VERDICT_ROLES = ("winner", "left_won", "right_won", "chosen", "not_chosen")

SIDES = (("left", "right"), ("l", "r"), ("a", "b"), ("first", "second"), ("1", "2"), ("0", "1"), ("x", "y"), ("i", "j"))

TIES = ("same", "tie", "tied", "draw", "equal", "neutral", "similar", "neither", "both", "=")

# In each list the earlier word is the better sign.
_IMAGE = ("file", "filename", "path", "image", "img", "chip", "photo", "picture", "name", "item", "stimulus", "id")
_RATER = ("rater", "judge", "observer", "annotator", "worker", "assessor", "sme", "voter")
_PERSON = (
    *_RATER,
    "operator",
    "analyst",
    "reviewer",
    "expert",
    "participant",
    "user",
    "username",
    "op",
    "who",
    "subject",
)
_WON = ("winner", "chosen", "selected", "preferred", "won", "win", "wins", "picked", "more", "most", "harder", "better")
_LOST = ("loser", "lost", "rejected", "unchosen", "unselected", "not", "less", "easier", "simpler", "worse")
_VERDICT = (
    *_WON,
    *("outcome", "choice", "selection", "verdict", "result", "answer", "response", "decision", "vote"),
    *("judgment", "judgement", "preference", "rating", "label", "score"),
)
_FILLER = {*_IMAGE, "is", "was", "the", "which", "candidate", "side", "complex", "no", "number", "code", "initials"}
_PLAIN = {
    "study": ("study", "question", "criterion"),
    "drawn": ("drawn",),
    "simulated": ("simulated",),
    "time": ("time", "timestamp", "datetime", "date"),
}


class Layout(dict[str, int]):
    """The column of each role."""

    ignored: Set[int] = frozenset()
    """The columns that the user said to ignore."""


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())


def find_layout(table: Table, mapped: Mapping[str, str]) -> Layout:
    """What the user maps holds, and the headers tell the rest."""
    layout, ignored = Layout(), set()
    for header, words in mapped.items():
        if (role := "_".join(words_of(words))) not in ROLES:
            raise OntolensError(f"--map gives a column one of the roles {', '.join(ROLES)}.{did_you_mean(role, ROLES)}")
        if role in layout:
            raise OntolensError(f"--map gives the role {role} to two columns.")
        if role == "ignore":
            ignored.update(table.columns_headed(header) or [table.column(header)])
        else:
            layout[role] = table.column(header)
    layout.ignored = ignored
    headers = _Headers(table, layout)
    if EXPORTED_ID in table.header and table.header.index(EXPORTED_ID) not in ignored:
        layout.setdefault("id", table.header.index(EXPORTED_ID))
    headers.find_images()
    if "left" in layout and "right" in layout:
        headers.find_verdict()
    headers.find_others()
    return layout


def is_complete(layout: Layout) -> bool:
    has_sides = {"left", "right"} <= layout.keys() and any(role in layout for role in VERDICT_ROLES)
    return has_sides or {"chosen", "not_chosen"} <= layout.keys()


def no_layout(table: Table, layout: Layout) -> OntolensError:
    lacking, example = "the two images of each pair", "--map COL=left --map COL=right"
    if "left" in layout and "right" in layout:
        lacking, example = "which image won, in one column with a row for each judgment", "--map COL=winner"
    return OntolensError(
        f"{table.name}: no header tells {lacking}. The headers are: {listed(table.header, most=20)}."
        f" Name the columns left, right and winner, or give {example}."
    )


class _Headers:
    """Fills a layout with the columns that it does not have yet."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._table = table
        self._layout = layout
        self._words = list(map(words_of, table.header))

    def _free(self) -> dict[int, list[str]]:
        taken = {*self._layout.values(), *self._layout.ignored}
        return {column: words for column, words in enumerate(self._words) if column not in taken}

    def _values(self, column: int) -> set[str]:
        return {cell.lower() for cell in set(self._table.cells(column))}

    def _matching(self, signs: tuple[str, ...], allowed: Iterable[str] = ()) -> list[int]:
        """The free columns whose header has a sign, and otherwise only words that add nothing. The best is first."""
        known = {*signs, *allowed, *_FILLER}
        ranks = {
            column: (min(signs.index(word) for word in words if word in signs), _image_rank(words))
            for column, words in self._free().items()
            if set(words) & set(signs) and set(words) <= known
        }
        return sorted(ranks, key=lambda column: ranks[column])

    def _take(self, role: str, columns: list[int]) -> None:
        if columns:
            self._layout.setdefault(role, columns[0])

    def find_images(self) -> None:
        layout = self._layout
        if "left" in layout or "right" in layout:
            for side in ("left", "right"):
                self._take(side, self._matching((side,)))
            return
        won = [layout["chosen"]] if "chosen" in layout else self._matching(_WON)
        lost = [layout["not_chosen"]] if "not_chosen" in layout else self._matching(_LOST, _WON)
        sides = self._sides()
        if won and lost and not (sides and self._are_images(sides[0], won[0])):
            self._take("chosen", won)
            self._take("not_chosen", lost)
        elif len(sides) > 1 and sides[0].is_no_better_than(sides[1]):
            pairs = [" and ".join(repr(self._table.header[column]) for column in each[1:]) for each in sides[:2]]
            fix = "Give --map COL=left --map COL=right."
            raise OntolensError(f"{self._table.name}: the images could be {', or '.join(pairs)}. {fix}")
        elif sides:
            layout.update(left=sides[0].left, right=sides[0].right)

    def _are_images(self, sides: "_Sides", won: int) -> bool:
        """Whether the winner is one of these two, by its name or its side."""
        words = {word for pair in SIDES[:4] for word in pair}
        decided = [row for row in self._table.rows if row[won] and row[won].lower() not in TIES]
        fitting = sum(row[won] in (row[sides.left], row[sides.right]) or row[won].lower() in words for row in decided)
        return 2 * fitting > len(decided)

    def _sides(self) -> list["_Sides"]:
        """Each two headers that differ only in a side, as image_a and image_b do. The likeliest are first."""
        by_words, found = {tuple(words): column for column, words in self._free().items()}, []
        for words, column in by_words.items():
            for family, (first, second) in enumerate(SIDES):
                other = by_words.get(tuple(second if word == first else word for word in words))
                rest = [word for word in words if word != first]
                if first in words and other is not None and not set(rest) & {*_VERDICT, *_LOST, *_PERSON}:
                    is_bare = not rest and first not in ("x", "i", "0")
                    found.append(_Sides((-1 if is_bare else _image_rank(rest), family), column, other))
        return sorted(found)

    def find_verdict(self) -> None:
        """A column named for one side, such as is_A_selected, says whether that side won."""
        layout = self._layout
        if not any(role in layout for role in VERDICT_ROLES):
            columns = self._matching(_VERDICT)
            if len(columns) > 1 and self._words[columns[0]] == self._words[columns[1]]:
                return  # One for each rater, perhaps.
            self._take("winner", columns)
        if not any(role in layout for role in ("winner", "chosen", "not_chosen")):
            left, right = (set(self._words[layout[side]]) for side in ("left", "right"))
            for side, own, other in (("left", left, right), ("right", right, left)):
                flags = self._matching(_WON, (side, *own))
                self._take(f"{side}_won", [each for each in flags if set(self._words[each]) & {side, *own - other}])
        if not any(role in layout for role in VERDICT_ROLES):
            sided = [column for column in self._free() if {"left", "right"} <= self._values(column)]
            plain = self._matching(_VERDICT, (*_PERSON, "human", "final", "my", "given"))
            self._take("winner", sided if len(sided) == 1 and sided[0] in plain else [])

    def find_others(self) -> None:
        if "winner" not in self._layout:
            self._take("tie", self._matching(TIES[:5], _WON))
            self._take("tie", [each for each in self._matching(_VERDICT) if self._values(each) & set(TIES)])
        # An operator may have run the session or judged it. Of such columns, the most varied is the raters'.
        people = [each for each in self._matching(_PERSON) if not self._values(each) <= {"yes", "no", "true", "false"}]
        self._take("rater", self._matching(_RATER) or sorted(people, key=lambda each: -len(self._values(each))))
        for role, signs in _PLAIN.items():
            self._take(role, self._matching(signs))
        for column in self._matching(("count", "frequency", "weight")) if is_complete(self._layout) else ():
            if self._values(column) - {"1", "1.0", ""}:
                header = self._table.header[column]
                raise OntolensError(
                    f"{self._table.name}: each row must be one judgment, and {header!r} suggests otherwise."
                    f" Repeat the rows, or give --map {header!r}=ignore."
                )


class _Sides(NamedTuple):
    rank: tuple[int, int]
    left: int
    right: int

    def is_no_better_than(self, other: "_Sides") -> bool:
        """Where neither header speaks of images, only coordinates and the like give way."""
        return self.rank == other.rank or (self.rank[0] == len(_IMAGE) and SIDES[other.rank[1]][0] not in "xi")


def _image_rank(words: list[str]) -> int:
    return min((_IMAGE.index(word) for word in words if word in _IMAGE), default=len(_IMAGE))
