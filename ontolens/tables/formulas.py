"""Keeping text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

_FORMULA = re.compile(r"'*(?!-[0-9.]+([eE][+-]?[0-9]+)?\Z)[=+\-@\t\r]")  # A negative number is no formula.


def escape(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
