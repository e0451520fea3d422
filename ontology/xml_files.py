"""What RDF/XML and OWL/XML share. Expat reads both, and opens no external entity."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

MOST_NESTING = 2000  # Some tools write a list by nesting its items.


class LineError(SyntaxError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@dataclass
class Outline:
    root: str = ""
    """The first element's namespace and name, run together."""
    prefixes: dict[str, str] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    """Where each element starts, in order."""
    unread: list[str] = field(default_factory=list)
    """The addresses of external definitions."""
    depth: int = 0


def outline(path: Path) -> Outline:
    """Refuses XML that is not well formed, or that needs an external entity."""
    found, parser = Outline(), expat.ParserCreate(namespace_separator="")
    open_elements: list[str] = []

    def start(name: str, _: object) -> None:
        found.root = found.root or name
        found.lines.append(parser.CurrentLineNumber)
        open_elements.append(name)
        found.depth = max(found.depth, len(open_elements))
        if found.depth > MOST_NESTING:
            raise LineError(parser.CurrentLineNumber, f"it nests more than {MOST_NESTING:,} deep, which is the limit")

    def declare(prefix: str | None, namespace: str | None) -> None:
        found.prefixes.setdefault(prefix or "", namespace or "")

    def refuse(_context: object, _base: object, address: str | None, _public: object) -> int:
        cause = f"the external entity {address} is not fetched. Put its text in the file"
        raise LineError(parser.CurrentLineNumber, cause)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.StartNamespaceDeclHandler = declare
    parser.ExternalEntityRefHandler = refuse
    parser.StartDoctypeDeclHandler = lambda _, address, *__: found.unread.extend(filter(None, [address]))
    parser.EntityDeclHandler = lambda *entity: found.unread.extend(filter(None, [entity[4]]))
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
    except expat.ExpatError as error:
        raise LineError(error.lineno, expat.ErrorString(error.code)) from error
    except (LookupError, ValueError) as error:
        raise LineError(1, f"{error}. Save it as UTF-8") from error
    return found
