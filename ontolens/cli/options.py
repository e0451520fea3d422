"""Arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ontolens.annotating.options import TableOptions
from ontolens.errors import OntolensError

if TYPE_CHECKING:
    from ontolens.collection import Collection

_Value = TypeVar("_Value")


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


CollectionPath = Annotated[Path, typer.Argument(metavar="COLL", help="The collection's folder.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="SPARQL", help="A graph pattern over ?image, a whole SELECT, or a file that holds one."),
]
Has = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PROP=VALUE", help="Such as view=dorsal, site!=A or 'depth>30'. Repeat it for and; a comma means or."
    ),
]
Box = Annotated[
    list[str] | None,
    typer.Option(
        "--bbox", metavar="W,S,E,N", help="Only images centred in this box: in degrees, or the source's own x and y."
    ),
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="Stop a SPARQL query after this long.")]
PixelSize = Annotated[float | None, typer.Option(metavar="M", help="The side of a pixel of these images, in metres.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster at this address, as in tcp://host:8786.")
]
Study = Annotated[
    str | None, typer.Option(metavar="NAME", help="The study, if not complexity. Each has scores of its own.")
]
Group = Annotated[
    list[str] | None,
    typer.Option(metavar="COLS", help="Hold out together the images that share a value, such as a specimen's."),
]
Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a self-contained .html report.")]
Figures = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Save the report's figures as SVG and PDF, and its tables as CSV and LaTeX."),
]

Key = Annotated[str | None, typer.Option(metavar="COL", help="The column that names the images, if not the one found.")]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="COLS=PROP",
        help="Fill a property from a column. Several columns, as in genus,species=ol:taxon, build a hierarchy.",
    ),
]
Terms = Annotated[
    list[str] | None,
    typer.Option("--term", metavar="VALUE=TERM", help="Put a value under a term, as in Posidonia=ol:Seagrass."),
]
Text = Annotated[
    list[str] | None, typer.Option(metavar="COL", help="Keep a column as text, though it looks like numbers.")
]
Decimal = Annotated[str | None, typer.Option(metavar="MARK", help="The table's decimal mark, where that is unclear.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of a CSV file that is not UTF-8.")]


def table_options(
    key: str | None,
    maps: list[str] | None,
    terms: list[str] | None,
    text: list[str] | None,
    decimal: str | None,
    encoding: str | None,
) -> TableOptions:
    parents: dict[str, list[str]] = {}
    for value, term in pairs("--term", "VALUE=TERM", terms):
        parents.setdefault(value, []).append(term)
    mapping = dict(pairs("--map", "COLS=PROP", maps))
    return TableOptions(key=key, map=mapping, terms=parents, text=text or [], decimal=decimal, encoding=encoding)


def pairs(option: str, form: str, values: list[str] | None) -> list[tuple[str, str]]:
    found = []
    for value in values or []:
        left, _, right = (part.strip() for part in value.rpartition("="))
        if not (left and right):
            raise OntolensError(f"{option} takes {form}, not {value!r}.")
        found.append((left, right))
    return found


def once(option: str, values: list[_Value] | None) -> _Value | None:
    """For options where letting the last one win would silently drop what the user meant."""
    if values and len(values) > 1:
        raise OntolensError(f"{option} can be given only once.")
    return values[0] if values else None


def where_text(values: list[str] | None) -> str | None:
    where = once("--where", values)
    return where and query_text(where)


def query_text(argument: str) -> str:
    """The query in a file, or else the argument itself."""
    from ontology.sparql.tokens import MAX_LENGTH

    if any(character in argument for character in "?${\n"):
        return argument
    try:
        with Path(argument).open(encoding="utf-8-sig") as file:
            if len(text := file.read(MAX_LENGTH + 1)) > MAX_LENGTH:
                raise OntolensError(f"{argument} has more than {MAX_LENGTH:,} characters, the limit for a query.")
            return text
    except UnicodeError as error:
        raise OntolensError(f"{argument} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        if argument.endswith((".rq", ".sparql")) or Path(argument[:200]).is_dir():
            raise OntolensError(f"{argument}: {error.strerror}.") from error
        return argument


def opened(path: Path, *, create: bool = False) -> "Collection":
    from ontolens.collection import Collection

    return Collection(path, create=create)
