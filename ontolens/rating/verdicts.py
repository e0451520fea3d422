"""Reading who won each row of a judgments file."""

import re
from collections.abc import Mapping
from functools import cache

from complexity.judgments import LEFT, RIGHT, SAME
from ontolens.errors import OntolensError, listed
from ontolens.rating.layout import SIDES, Layout, words_of
from ontolens.storage.records import short_name
from ontolens.tables.literals import parse_number
from ontolens.tables.reading import Table
from ontology.lexicon import fold

OUTCOMES = {"left": LEFT, "same": SAME, "right": RIGHT}

_TIES = ("same", "tie", "tied", "draw", "equal", "neutral", "similar", "neither", "both", "=")
_TRUTHS = {"1": True, "true": True, "yes": True, "y": True, "0": False, "false": False, "no": False, "n": False}
_UNANSWERED = ("", "na", "nan", "n/a", "#n/a", "null", "skip", "skipped")

Verdicts = list[int | None]
"""None where a row was not answered."""


def read_verdicts(table: Table, layout: Layout, codes: Mapping[str, str]) -> tuple[Verdicts, str]:
    """Each row's outcome, and how the cells were understood."""
    for code, words in codes.items():
        if fold(words) not in OUTCOMES:
            raise OntolensError(f"--outcome {code}={words}: a value can mean left, same or right.")
    given = {_code(str(code)): OUTCOMES[fold(words)] for code, words in codes.items()}
    verdicts: Verdicts
    if "left" not in layout:
        verdicts, reading = [LEFT] * len(table.rows), ""
    elif "winner" in layout:
        verdicts, reading = _winners(table, layout, given)
    elif "chosen" in layout:
        verdicts, reading = _checked(table, layout["chosen"], _by_name(table, layout, layout["chosen"])), ""
    else:
        role, side = ("left_won", LEFT) if "left_won" in layout else ("right_won", RIGHT)
        meanings = {word: side if is_true else -side for word, is_true in _TRUTHS.items()} | {"0.5": SAME}
        verdicts, reading = _by_code(table, layout[role], meanings | given)
    if "tie" in layout:
        verdicts = [SAME if tied else each for each, tied in zip(verdicts, truths(table, layout["tie"]), strict=True)]
    return verdicts, reading


def truths(table: Table, column: int) -> list[bool]:
    """An empty cell is false."""
    for cell in set(table.cells(column)):
        if cell and _code(cell) not in _TRUTHS:
            fix = f"If the column means something else, give --map {table.header[column]!r}=ignore."
            raise table.fault(column, cell, f"{cell!r} is neither true nor false. {fix}")
    return [_TRUTHS.get(_code(cell), False) for cell in table.cells(column)]


@cache
def _code(cell: str) -> str:
    """So that 1 and 1.0, or Left and left, are one."""
    number = parse_number(cell) or parse_number(cell, ",")
    return f"{float(number) + 0:g}" if number else fold(cell)


def _winners(table: Table, layout: Layout, given: dict[str, int]) -> tuple[Verdicts, str]:
    """The cells are either sides or images' names, and never some of each: an image may be called b, or 2."""
    column = layout["winner"]
    meanings = _side_words(table, layout) | given
    cells = [_code(cell) for cell in table.cells(column)]
    decided = [row for row, cell in enumerate(cells) if cell not in (*_UNANSWERED, *_TIES)]
    named = _by_name(table, layout, column)
    as_names, as_sides = sum(named[row] is not None for row in decided), sum(cells[row] in meanings for row in decided)
    distinct = sorted({cells[row] for row in decided})
    could_be_codes = len(distinct) <= 3 and set(distinct) <= {"-1", "0", "0.5", "1", "2", "3"}
    if given or could_be_codes or as_sides > as_names:
        return _by_code(table, column, meanings)
    if as_sides == as_names and any(meanings.get(cells[row]) != named[row] for row in decided):
        if as_names == len(decided):
            raise OntolensError(
                f"{table.name}: {listed(distinct)} in {table.header[column]!r} could be images or sides. For images"
                f" give --map {table.header[column]!r}=chosen, and for sides --outcome {distinct[0]}=left and so on."
            )
        return _by_code(table, column, meanings)
    return _checked(table, column, named), "the winner's name, or a tie"


def _side_words(table: Table, layout: Layout) -> dict[str, int]:
    """Numbers are not among them: 0 is left to some, and a tie or a loss to others."""
    meanings = {word: side for pair in SIDES[:4] for word, side in zip(pair, (LEFT, RIGHT), strict=True)}
    headers = {side: table.header[layout[role]] for role, side in (("left", LEFT), ("right", RIGHT))}
    for side, header in headers.items():
        own = set(words_of(header)) - set(words_of(headers[-side]))
        meanings |= {word: side for word in (fold(header), *own) if not parse_number(word)}
    return meanings


def _by_code(table: Table, column: int, meanings: dict[str, int]) -> tuple[Verdicts, str]:
    cells, meanings = table.cells(column), dict.fromkeys(_TIES, SAME) | meanings
    found = {cell: meanings.get(_code(cell), SAME if _is_tie(cell) else None) for cell in dict.fromkeys(cells)}
    unknown = [cell for cell, verdict in found.items() if verdict is None and _code(cell) not in _UNANSWERED]
    if unknown:
        cause = f"{unknown[0]!r} is not left, same or right. Correct the cell, or say what it means,"
        fix = f"as in --outcome {f'{unknown[0]}=left'!r}."
        if all(parse_number(_code(cell)) for cell in unknown):
            cause = f"numbers can mean either side, so {listed(sorted(unknown))} are not guessed. Say what each means,"
            fix += f" If they name the winning image, give --map {table.header[column]!r}=chosen."
        raise table.fault(column, unknown[0], f"{cause} {fix}")
    words = {outcome: word for word, outcome in OUTCOMES.items()}
    used = {_code(cell): verdict for cell, verdict in found.items() if verdict is not None}
    reading = [code if code == words[verdict] else f"{code} = {words[verdict]}" for code, verdict in used.items()]
    return [found[cell] for cell in cells], ", ".join(sorted(reading))


def _is_tie(cell: str) -> bool:
    return re.sub(r" ?\(.*\)", "", _code(cell)) in _TIES


def _by_name(table: Table, layout: Layout, column: int) -> Verdicts:
    """None where the cell is neither a tie nor one of its row's images."""

    @cache
    def short(name: str) -> str:
        return short_name(fold(name).replace("\\", "/"))

    @cache
    def verdict(cell: str, left: str, right: str) -> int | None:
        if cell in (left, right):
            return LEFT if cell == left else RIGHT
        if (short(cell) == short(left)) != (short(cell) == short(right)):
            return LEFT if short(cell) == short(left) else RIGHT
        return SAME if _is_tie(cell) else None

    return [verdict(row[column], row[layout["left"]], row[layout["right"]]) for row in table.rows]


def _checked(table: Table, column: int, verdicts: Verdicts) -> Verdicts:
    for cell, verdict, number in zip(table.cells(column), verdicts, table.row_numbers, strict=True):
        if verdict is None and _code(cell) not in _UNANSWERED:
            raise OntolensError(
                f"{table.name}, row {number}, column {table.header[column]!r}: {cell!r} is neither of the row's two"
                " images, nor a tie. Correct the cell, or if it is a code give --outcome VALUE=left and so on."
            )
    return verdicts
