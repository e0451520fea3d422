"""Finding which column of a judgments file holds what."""

import re
from collections.abc import Mapping

from ontolens.errors import OntolensError, listed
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
    "id": "the judgment's id",
    "ignore": "",
}
VERDICT_ROLES = ("winner", "left_won", "right_won", "chosen")
EXPORTED_ID = "ol:judgment"

SIDES = (("left", "right"), ("l", "r"), ("a", "b"), ("first", "second"), ("1", "2"), ("0", "1"), ("x", "y"), ("i", "j"))

# In each list the earlier word is the better sign.
_IMAGE = ("file", "filename", "path", "image", "img", "chip", "photo", "picture", "name", "item", "stimulus", "id")
_RATER = (
    *("rater", "judge", "observer", "annotator", "operator", "worker", "assessor", "analyst", "reviewer", "expert"),
    *("sme", "voter", "participant", "user", "username", "op", "who", "subject"),
)
_WON = ("winner", "chosen", "selected", "preferred", "won", "win", "wins", "picked", "more", "harder", "better")
_LOST = ("loser", "lost", "rejected", "unchosen", "unselected", "not", "less", "easier", "simpler", "worse")
_VERDICT = (
    *_WON,
    *("outcome", "choice", "selection", "verdict", "result", "answer", "response", "decision", "vote"),
    *("judgment", "judgement", "preference", "rating", "label", "score"),
)
_FILLER = {*_IMAGE, "is", "was", "the", "which", "candidate", "side", "complex", "no", "number", "code", "initials"}
_PLAIN = {
    "tie": ("tie", "tied", "draw", "same", "equal"),
    "study": ("study", "question", "criterion"),
    "drawn": ("drawn",),
    "simulated": ("simulated",),
    "time": ("time", "timestamp", "datetime", "date"),
}

Layout = dict[str, int]
"""The column of each role."""


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())


def find_layout(table: Table, mapped: Mapping[str, str]) -> Layout:
    """What the user maps holds, and the headers tell the rest."""
    given: Layout = {}
    for header, words in mapped.items():
        if (role := "_".join(words_of(words))) not in ROLES:
            raise OntolensError(f"--map gives a column one of the roles {', '.join(ROLES)}.{did_you_mean(role, ROLES)}")
        if role in given and role != "ignore":
            raise OntolensError(f"--map gives the role {role} to two columns.")
        given[role] = table.column(header)
    taken = {table.column(header) for header in mapped}
    given.pop("ignore", None)
    headers = _Headers(table, taken)
    layout = given
    if EXPORTED_ID in table.header:
        layout = {"id": table.header.index(EXPORTED_ID)} | layout
    if "not_chosen" not in given and not {"left", "right"} <= given.keys():
        layout = headers.sides() | layout
    if not {"left", "right"} <= layout.keys():
        layout = headers.winner_and_loser() | {role: layout[role] for role in layout.keys() - {"left", "right"}}
    elif not any(role in layout for role in VERDICT_ROLES):
        layout = headers.verdict(layout) | layout
    for role, signs in {"rater": _RATER, **_PLAIN}.items():
        if role not in layout and (column := headers.best(signs, layout)) is not None:
            layout[role] = column
    return layout


def is_complete(layout: Layout) -> bool:
    has_sides = {"left", "right"} <= layout.keys() and any(role in layout for role in VERDICT_ROLES)
    return has_sides or {"chosen", "not_chosen"} <= layout.keys()


def no_layout(table: Table, layout: Layout) -> OntolensError:
    lacking, example = "the two images of each pair", "--map COL=left --map COL=right"
    if "left" in layout and "right" in layout:
        lacking, example = "which image won", "--map COL=winner"
    return OntolensError(
        f"{table.name}: no header tells {lacking}. The headers are: {listed(table.header, most=20)}."
        f" Name the columns left, right and winner, or give {example}."
    )


class _Headers:
    def __init__(self, table: Table, taken: set[int]) -> None:
        self._table = table
        self._words = {column: words_of(header) for column, header in enumerate(table.header) if column not in taken}

    def best(self, signs: tuple[str, ...], layout: Layout, allowed: tuple[str, ...] = ()) -> int | None:
        """The free column whose header has the earliest sign, and otherwise only words that add nothing."""
        known = {*signs, *allowed, *_FILLER}
        ranks = {
            column: (min(signs.index(word) for word in words if word in signs), self._image_rank(words))
            for column, words in self._words.items()
            if column not in layout.values() and set(words) & set(signs) and set(words) <= known
        }
        return min(ranks, key=lambda column: ranks[column], default=None)

    @staticmethod
    def _image_rank(words: list[str]) -> int:
        return min((_IMAGE.index(word) for word in words if word in _IMAGE), default=len(_IMAGE))

    def sides(self) -> Layout:
        """Two headers that differ only in a side, as image_a and image_b do."""
        by_words = {tuple(words): column for column, words in self._words.items()}
        found = []
        for words, column in by_words.items():
            for family, (first, second) in enumerate(SIDES):
                other = by_words.get(tuple(second if word == first else word for word in words))
                rest = [word for word in words if word != first]
                if first in words and other is not None and not set(rest) & {*_VERDICT, *_LOST, *_RATER}:
                    is_bare = not rest and first not in "xi0"
                    found.append(((-1 if is_bare else self._image_rank(rest), family), column, other))
        found.sort()
        if len(found) > 1 and found[0][0] == found[1][0]:
            pairs = [" and ".join(repr(self._table.header[column]) for column in each[1:]) for each in found[:2]]
            raise OntolensError(
                f"{self._table.name}: the images could be {', or '.join(pairs)}. Give --map COL=left --map COL=right."
            )
        return {"left": found[0][1], "right": found[0][2]} if found else {}

    def winner_and_loser(self) -> Layout:
        found = {"chosen": self.best(_WON, {}), "not_chosen": self.best(_LOST, {}, _WON)}
        return {role: column for role, column in found.items() if column is not None}

    def verdict(self, layout: Layout) -> Layout:
        """A column named for one side, such as is_A_selected, says whether that side won."""
        if (column := self.best(_VERDICT, layout)) is not None:
            return {"winner": column}
        left, right = (set(words_of(self._table.header[layout[side]])) for side in ("left", "right"))
        for role, own in (("left", left - right), ("right", right - left)):
            if (column := self.best(_WON, layout, (role, *own))) is not None:
                return {f"{role}_won": column}
        for column, words in self._words.items():
            cells = {cell.lower() for cell in self._table.cells(column)}
            is_about_loser = set(words) & {*_LOST, "position", "first", "shown"}
            if {"left", "right"} <= cells and set(words) & set(_VERDICT) and not is_about_loser:
                return {"winner": column}
        return {}
