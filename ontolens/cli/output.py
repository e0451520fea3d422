"""Printing. Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import typer

from ontolens.cli.options import Format
from ontolens.errors import counted

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    print(_harmless(text))


def warn(*lines: str) -> None:
    sys.stdout.flush()
    for line in lines:
        print(_harmless(line), file=sys.stderr)


def _harmless(text: str) -> str:
    """Users' text must not be able to drive the terminal."""
    return _CONTROL.sub(" ", text)


def print_json(value: object) -> None:
    def plain(each: Any) -> object:
        if is_dataclass(each) and not isinstance(each, type):
            return asdict(each)
        return each.isoformat() if hasattr(each, "isoformat") else str(each)

    json.dump(value, sys.stdout, indent=2, default=plain)  # As one text, a million suggestions would take gigabytes.
    print()


def print_csv(rows: Iterable[Sequence[object]]) -> None:
    from ontolens.tables.writing import write_csv

    write_csv(rows, sys.stdout)


def print_table(rows: Sequence[Sequence[str]], right: Iterable[int] = ()) -> None:
    """Aligned columns under a header. Nothing is cut or wrapped, so that names can be copied."""
    from rich.cells import cell_len

    cells = [[cell.replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    numeric = set(right)
    for row in [cells[0], ["-" * min(width, 60) for width in widths], *cells[1:]]:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (
            gap + cell if n in numeric else cell + gap for n, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        )
        say("  ".join(padded).rstrip())


def print_report(report: Any, format: Format) -> None:
    if format == Format.JSON:
        print_json(report)
    elif format == Format.CSV:
        counts = {name: value for name, value in vars(report).items() if isinstance(value, int | float | str)}
        print_csv([list(counts), list(counts.values())])
    else:
        say(str(report))


def exit_if_failed(failed: Sequence[str]) -> None:
    if failed:
        warn(f"Left out {counted(len(failed), 'unreadable file')}:", *(f"  {each}" for each in failed))
        raise typer.Exit(1)
