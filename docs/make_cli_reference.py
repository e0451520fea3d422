"""Writes cli.md from the commands' own help. A test fails when the two differ."""

import inspect
from collections.abc import Callable
from enum import EnumType
from pathlib import Path
from typing import get_args

from typer.models import ArgumentInfo

from ontolens.cli import COMMANDS

PAGE = Path(__file__).with_name("cli.md")
INTRODUCTION = """# Commands

`make docs` writes this page from the commands' `--help`.

Results go to standard output, and progress and warnings to standard error. Bad input gives one message and a non-zero
exit, and changes nothing. `COLS` is a comma-separated list of columns or properties."""


def described(parameter: inspect.Parameter) -> tuple[str, str]:
    """How it is written, and what it means. Typer's own wording of this changes from version to version."""
    kind, info = get_args(parameter.annotation)
    if isinstance(info, ArgumentInfo):
        return info.metavar, info.help
    flag = info.default if isinstance(info.default, str) else f"--{parameter.name.replace('_', '-')}"
    choices = [choice for each in (kind, *get_args(kind)) if isinstance(each, EnumType) for choice in each]
    value = "" if kind is bool else f" {info.metavar or '|'.join(choices) or 'N'}"
    if parameter.default is parameter.empty:
        return flag + value, f"{info.help} Required."
    has_default = parameter.default is not None and kind is not bool
    return flag + value, info.help + f" Default: {parameter.default}." * has_default


def section(command: Callable[..., None]) -> str:
    rows = list(map(described, inspect.signature(command).parameters.values()))
    arguments = [word for word, _ in rows if not word.startswith("-")]
    usage = " ".join(["ontolens", command.__name__, *arguments, *["[OPTIONS]"] * (len(arguments) < len(rows))])
    cells = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    table = "\n".join(["| Argument | Meaning |", "|---|---|", *(f"| `{word}` | {text} |" for word, text in cells)])
    return f"## {command.__name__}\n\n```\n{usage}\n```\n\n{inspect.getdoc(command)}\n\n{table}"


def reference() -> str:
    index = " · ".join(f"[{each.__name__}](#{each.__name__})" for each in COMMANDS)
    return "\n\n".join([INTRODUCTION, index, *map(section, COMMANDS)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
