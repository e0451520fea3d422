"""The library's messages, for someone who typed in a form, and so has no file, table or option to mend."""

import re

_CELL = r"^annotations, row \d+, column (?P<column>.+?): "
_REWORDINGS = [
    (re.compile(pattern, re.DOTALL), replacement)
    for pattern, replacement in (
        (
            rf"{_CELL}(?P<cell>.+) is not a number, in a column of numbers\. Correct the cell.*",
            r"\g<column> holds numbers, written as in 12.5, and \g<cell> is not one.",
        ),
        (rf"{_CELL}(?P<cause>.+) Or choose with --term 'VALUE=TERM'\.$", r"\g<cause>"),
        (r"^annotations: column .+ fills ol:simulated, so it must .*", "ol:simulated takes true or false."),
        (r"^--pixel-size is ", "The pixel size is "),
        (
            r" Say which with --scale .*",
            " The collection's images do not tell which. Save it as an 8-bit or 16-bit picture.",
        ),
    )
]


def in_web_words(message: str) -> str:
    for pattern, replacement in _REWORDINGS:
        message = pattern.sub(replacement, message)
    return message
