"""Reading who won each row of a judgments file."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from complexity.judgments import LEFT, OUTCOMES, RIGHT, SAME, WORDS
from ontolens.errors import OntolensError, listed
from ontolens.rating.files.layout import SIDES, TIES, Layout, words_of
from ontolens.storage.records import short_name
from ontolens.tables.literals import parse_number
from ontolens.tables.reading import Table
from ontology.lexicon import fold

_TRUTHS = dict.fromkeys(("1", "true", "yes", "y", "x"), True) | dict.fromkeys(("0", "false", "no", "n"), False)
_UNANSWERED = ("", "na", "nan", "n/a", "#n/a", "null", "skip", "skipped")

Verdicts = list[int | None]
"""None where a row was not answered."""
_Meanings = dict[str, int | None]


def read_verdicts(table: Table, layout: Layout, codes: Mapping[str, str]) -> tuple[Verdicts, str]:
    """Each row's outcome, and how the cells were understood."""
    for code, words in codes.items():
        if fold(words) not in (*OUTCOMES, "skip"):
            raise OntolensError(f"--outcome {code}={words}: a value can mean left, same, right or skip.")
    given = {"" if code == "blank" else _code(str(code)): OUTCOMES.get(fold(words)) for code, words in codes.items()}
    tied = truths(table, layout["tie"], TIES, ("win", "won")) if "tie" in layout else [False] * len(table.rows)
    verdicts: Verdicts
    reading = ""
    if "left" not in layout:
        verdicts = [None if _code(cell) in _UNANSWERED else LEFT for cell in table.cells(layout["chosen"])]
    elif "winner" in layout:
        verdicts, reading = _winners(table, layout, given)
    elif "chosen" in layout:
        verdicts = _by_name(table, layout, layout["chosen"], given)
    elif "not_chosen" in layout:
        verdicts = [each and -each for each in _by_name(table, layout, layout["not_chosen"], given)]
    elif {"left_won", "right_won"} <= layout.keys():
        verdicts = _by_two_flags(table, layout, given)
    else:
        verdicts, reading = _by_flag(table, layout, given)
    return [SAME if is_tie else each for each, is_tie in zip(verdicts, tied, strict=True)], reading


def truths(table: Table, column: int, true: tuple[str, ...] = (), false: tuple[str, ...] = ()) -> list[bool]:
    """An empty cell is false. `true` and `false` are further words."""
    meanings = _TRUTHS | dict.fromkeys(true, True) | dict.fromkeys((*false, ""), False)
    for cell in dict.fromkeys(table.cells(column)):
        if _code(cell) not in meanings:
            fix = f"If the column means something else, give --map {table.header[column]!r}=ignore."
            raise table.fault(column, cell, f"{cell!r} is neither true nor false. {fix}")
    return [meanings[_code(cell)] for cell in table.cells(column)]


@lru_cache(maxsize=100_000)
def _code(cell: str) -> str:
    """So that 1 and 1.0, or ArrowLeft and left, are one. A tie loses any remark in brackets."""
    if number := parse_number(cell) or parse_number(cell, ","):
        return f"{float(number) + 0:g}"
    bare = re.sub(r" ?\(.*\)", "", fold(cell))
    sides = set(words_of(cell)) - {"arrow", "image", "is", "more", "complex"}
    return sides.pop() if sides in ({"left"}, {"right"}) else bare if bare in TIES else fold(cell)


def _by_flag(table: Table, layout: Layout, given: _Meanings) -> tuple[Verdicts, str]:
    column, side = (layout["left_won"], LEFT) if "left_won" in layout else (layout["right_won"], RIGHT)
    cells = set(map(_code, table.cells(column)))
    if "" in cells - given.keys() and all(_TRUTHS.get(cell, True) for cell in cells):
        other = "right" if side == LEFT else "left"
        fix = f"Give --outcome blank={other} or --outcome blank=skip."
        raise table.fault(column, "", f"an empty cell could be a loss, or no answer. {fix}")
    meanings: _Meanings = {word: side if is_true else -side for word, is_true in _TRUTHS.items()}
    return _by_code(table, column, meanings | {"0.5": SAME} | given)


def _by_two_flags(table: Table, layout: Layout, given: _Meanings) -> Verdicts:
    flags = [truths(table, layout[role], ("0.5",)) for role in ("left_won", "right_won")]
    verdicts: Verdicts = []
    for row, number, left, right in zip(table.rows, table.row_numbers, *flags, strict=True):
        if left or right:
            verdicts.append(left - right)
        elif "neither" in given or "tie" in layout or not (row[layout["left_won"]] or row[layout["right_won"]]):
            verdicts.append(given.get("neither"))
        else:
            fix = "Give --outcome neither=same or --outcome neither=skip."
            raise OntolensError(
                f"{table.name}, row {number}: neither side won, which could be a tie or no answer. {fix}"
            )
    return verdicts


def _winners(table: Table, layout: Layout, given: _Meanings) -> tuple[Verdicts, str]:
    """The cells are either sides or images' names, and never some of each: an image may be called b, or 2."""
    column, meanings = layout["winner"], _side_words(table, layout)
    cells, named = list(map(_code, table.cells(column))), _sides_named(table, layout, column)
    decided = [row for row, cell in enumerate(cells) if cell not in (*_UNANSWERED, *TIES, *given)]
    as_names, as_sides = sum(named[row] is not None for row in decided), sum(cells[row] in meanings for row in decided)
    distinct = sorted({cells[row] for row in decided})
    could_be_codes = len(distinct) <= 3 and set(distinct) <= {"-1", "0", "0.5", "1", "2", "3"}
    if as_sides == as_names == len(decided) and any(meanings[cells[row]] != named[row] for row in decided):
        raise OntolensError(
            f"{table.name}: {listed(distinct)} in {table.header[column]!r} could be images or sides. For images"
            f" give --map {table.header[column]!r}=chosen, and for sides --outcome {distinct[0]}=left and so on."
        )
    if could_be_codes or as_sides >= as_names:
        verdicts, reading = _by_code(table, column, meanings | given)
        _refuse_other_sides(table, layout, {cells[row] for row in decided})
        return verdicts, reading
    return _by_name(table, layout, column, given), "the winner's name, or a tie"


def _refuse_other_sides(table: Table, layout: Layout, answers: set[str]) -> None:
    """Where images A and B swap places on the screen, "left" is not always A."""
    if answers & {"left", "right"} and "left" not in words_of(table.header[layout["left"]]):
        for column, header in enumerate(table.header):
            signs = {"left", "right", "side", "position", "swapped", "flipped"}
            if column not in layout.values() and column not in layout.ignored and signs & set(words_of(header)):
                raise OntolensError(
                    f"{table.name}: the answers are left and right, and {header!r} suggests that"
                    f" {table.header[layout['left']]!r} was not always on the left. Put the images in columns left and"
                    f" right, or if it was, give --map {header!r}=ignore."
                )


def _side_words(table: Table, layout: Layout) -> _Meanings:
    """Numbers are not among them: 0 is left to some, and a tie or a loss to others."""
    meanings: _Meanings = {word: side for pair in SIDES[:4] for word, side in zip(pair, (LEFT, RIGHT), strict=True)}
    if layout["left"] > layout["right"]:  # The first column, or the first shown?
        del meanings["first"], meanings["second"]
    headers = {side: table.header[layout[role]] for role, side in (("left", LEFT), ("right", RIGHT))}
    for side, header in headers.items():
        own = set(words_of(header)) - set(words_of(headers[-side]))
        forms = (fold(header), fold(header).rpartition(".")[2], *own)
        meanings |= {word: side for word in forms if word and not parse_number(word)}
    return meanings


def _by_code(table: Table, column: int, meanings: _Meanings) -> tuple[Verdicts, str]:
    cells, meanings = table.cells(column), dict.fromkeys(_UNANSWERED) | dict.fromkeys(TIES, SAME) | meanings
    if unknown := [cell for cell in dict.fromkeys(cells) if _code(cell) not in meanings]:
        cause = f"{unknown[0]!r} is not left, same or right. Correct the cell, or say what it means"
        fix = f"with --outcome {f'{unknown[0]}=SIDE'!r}, where SIDE is left, same, right or skip."
        if all(parse_number(_code(cell)) for cell in unknown):
            cause = f"numbers can mean either side, so {listed(sorted(unknown))} are not guessed. Say what each means"
            fix += f" If they name the winning image, give --map {table.header[column]!r}=chosen."
        raise table.fault(column, unknown[0], f"{cause} {fix}")
    used = {code: WORDS[verdict] for code in set(map(_code, cells)) if (verdict := meanings[code]) is not None}
    reading = [code if code == word else f"{code or 'blank'} = {word}" for code, word in used.items()]
    return [meanings[_code(cell)] for cell in cells], ", ".join(sorted(reading))


def _sides_named(table: Table, layout: Layout, column: int) -> Verdicts:
    """None where the cell is not one of its row's images."""

    @cache
    def short(name: str) -> str:
        return short_name(fold(name).replace("\\", "/"))

    def side(cell: str, left: str, right: str) -> int | None:
        if cell and cell in (left, right):
            return LEFT if cell == left else RIGHT
        return (short(cell) == short(left)) - (short(cell) == short(right)) or None if cell else None

    return [side(row[column], row[layout["left"]], row[layout["right"]]) for row in table.rows]


def _by_name(table: Table, layout: Layout, column: int, given: _Meanings) -> Verdicts:
    others = dict.fromkeys(_UNANSWERED) | dict.fromkeys(TIES, SAME) | given
    verdicts = _sides_named(table, layout, column)
    for position, (row, number) in enumerate(zip(table.rows, table.row_numbers, strict=True)):
        if verdicts[position] is None:
            if _code(row[column]) not in others:
                raise OntolensError(
                    f"{table.name}, row {number}, column {table.header[column]!r}: {row[column]!r} is neither of the"
                    f" row's two images, {row[layout['left']]!r} and {row[layout['right']]!r}, nor a tie. Correct the"
                    f" cell, or give --outcome {f'{row[column]}=SIDE'!r}, where SIDE is left, same, right or skip."
                )
            verdicts[position] = others[_code(row[column])]
    return verdicts
