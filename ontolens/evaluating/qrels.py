"""Reading relevance that was marked pair by pair: TREC qrels, or a table."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from ontolens.errors import OntolensError, listed
from ontolens.evaluating.outside import Outside
from ontolens.names import Names
from ontolens.storage.marks import MarkBook
from ontolens.storage.reader import Reader
from ontolens.storage.records import ImageRecord, lookup_key, without_suffix
from ontolens.tables.literals import MISSING, parse_number
from ontolens.tables.reading import WORKBOOK_SUFFIXES, Table, read_lines, read_tables
from ontology.lexicon import fold

Marks = dict[tuple[int, int], bool | None]  # By the ids of the query and the image. None if not judged.
_Line = tuple[str, str, str, str]  # Its place, the query, the image and the mark.

_HEADERS = (
    ("query", "query id", "qid"),
    ("name", "image", "hit", "file", "doc id", "docno"),
    ("relevant", "relevant?", "relevance", "rel"),
)
_WORDS = dict.fromkeys(("yes", "y", "true", "relevant"), True)
_WORDS |= dict.fromkeys(("no", "n", "false", "irrelevant", "not relevant"), False)


def read_qrels(reader: Reader, path: Path, outside: Outside, encoding: str | None) -> Marks:
    """A query may be a file: relative to this one or the working folder, already `outside`, or kept with marks."""
    names = Names(reader, path.parent)
    listed_before = [(lookup_key(without_suffix(each.name)), each) for each in outside.images]

    def query_called(text: str) -> ImageRecord:
        if found := [each for _, each in listed_before if each.name == text]:
            return found[0]
        for base in (names, Names(reader, reader.base)):
            if base.file(text):
                return outside.image(text, base)
        if not reader.image_named(text):
            if kept := MarkBook(reader).outside_named(text):
                return outside.kept(kept)
            key = lookup_key(without_suffix(text.replace("\\", "/")))
            found = [each for own, each in listed_before if own.startswith(key) or key.startswith(own)]
        if len(found) > 1:
            raise OntolensError(f"{text!r} could be {listed([each.name for each in found])}.")
        return found[0] if found else names.image(text)

    is_table = path.suffix.lower() in (".csv", ".tsv", *WORKBOOK_SUFFIXES)
    query_id, image_id = (_resolver(each, is_table) for each in (query_called, names.image))
    marks: Marks = {}
    for place, query, hit, text in _rows(path, encoding) if is_table else _lines(path, encoding):
        try:
            pair, mark = (query_id(query), image_id(hit)), _mark(text)
            if marks.get(pair) is None:
                marks[pair] = mark
            elif mark not in (None, marks[pair]):
                raise OntolensError(f"{hit!r} is marked both relevant and irrelevant to {query!r}.")
        except OntolensError as error:
            raise OntolensError(f"{place}: {error}") from error
    if all(mark is None for mark in marks.values()):
        raise OntolensError(f"{path} marks no image as relevant or irrelevant.")
    return marks


def _resolver(find: Callable[[str], ImageRecord], is_table: bool) -> Callable[[str], int]:
    """In TREC's format, the spaces and percent signs in a name are percent-encoded."""

    @cache
    def resolve(text: str) -> int:
        try:
            return find(text if is_table else unquote(text)).id
        except OntolensError:
            return find(text).id

    return resolve


@cache
def _mark(text: str) -> bool | None:
    """A grade above 0 is relevant. A negative one, or none, means not judged."""
    if (number := parse_number(text.replace(",", "."))) and float(number).is_integer():
        return None if float(number) < 0 else float(number) > 0
    if text and text not in MISSING and fold(text) not in _WORDS:
        raise OntolensError(f"{text!r} is no mark. Write 1 or yes, 0 or no, or nothing for an image not judged.")
    return _WORDS.get(fold(text))


def _lines(path: Path, encoding: str | None) -> Iterator[_Line]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if len(fields := line.split()) == 4:
            yield f"{path}, line {number}", fields[0], fields[2], fields[3]
        elif fields and not line.startswith("#"):
            raise OntolensError(
                f"{path}, line {number}: a qrels line is `QUERY 0 IMAGE GRADE`, with %20 for a space in a name."
                " A table must end in .csv, .tsv or .xlsx."
            )


def _rows(path: Path, encoding: str | None) -> Iterator[_Line]:
    tables = read_tables(path, encoding)
    if not (marked := [(table, columns) for table in tables if len(columns := _columns(table)) == len(_HEADERS)]):
        raise OntolensError(
            f"{tables[0].name} needs the columns query, name and relevant. It has: {', '.join(tables[0].header)}."
        )
    for table, (query, image, mark) in marked:
        for number, row in zip(table.row_numbers, table.rows, strict=True):
            yield f"{table.name}, row {number}", row[query], row[image], row[mark]


def _columns(table: Table) -> list[int]:
    found = ([column for header in headers for column in table.columns_headed(header)] for headers in _HEADERS)
    return [columns[0] for columns in found if columns]
