"""A table as LaTeX, with users' text kept as text."""

from collections.abc import Sequence

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # After \\, they would be its options.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        **dict.fromkeys(map(chr, range(32)), " "),
    }
)


def tabular(header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool], footnote: str) -> str:
    """For `\\input`, with the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_ESCAPES) for cell in cells) + r" \\"

    columns = "".join("r" if is_numeric else "l" for is_numeric in numeric)
    lines = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header)]
    lines += [r"\midrule", *map(line, rows), r"\bottomrule"]
    lines += [rf"\multicolumn{{{len(header)}}}{{l}}{{\footnotesize {footnote}}} \\"] * bool(footnote)
    return "\n".join([*lines, r"\end{tabular}", ""])
