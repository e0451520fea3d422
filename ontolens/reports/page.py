"""A report's parts, and saving them: as one HTML file, and as a folder of figures and tables."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ontolens.errors import OntolensError
from ontolens.files import claimed, replacing
from ontolens.reports.destinations import Destination, opened
from ontolens.reports.figures import Figures, data_url, finished, saved
from ontolens.reports.latex import tabular
from ontolens.reports.style import STYLE
from ontolens.tables.writing import write_csv

MOST_ROWS_SHOWN = 1000


@dataclass(frozen=True)
class Table:
    name: str
    """Of its file, less the extension."""
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    formats: dict[str, str] = field(default_factory=dict)
    """For the page and LaTeX, by header. CSV files have every digit."""
    is_folded: bool = False

    def title_of(self, heading: str) -> str:
        """A header that is also the name of a row, as in a matrix, is a user's text and stays as it is."""
        is_name = any(row[0] == heading for row in self.rows)
        return heading if is_name else heading.replace("r_squared", "R²").replace("_", " ")

    def shown_rows(self, most: int | None = MOST_ROWS_SHOWN) -> list[list[str]]:
        def shown(heading: str, value: object) -> str:
            if isinstance(value, bool) or value is None:
                return "yes" if value else ""
            return format(value, self.formats.get(heading, ".2f")) if isinstance(value, float) else str(value)

        return [list(map(shown, self.header, row)) for row in self.rows[:most]]

    def is_numeric(self, column: int) -> bool:
        return any(type(row[column]) in (int, float) for row in self.rows)


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figure: tuple[str, Figure] | None = None
    """With the name of its file."""
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Page:
    kind: str
    """Its figures replace those of the last report of this kind."""
    title: str
    subtitle: str
    is_simulated: bool
    facts: dict[str, str]
    notes: list[str]
    sections: list[Section]

    def sentences(self, note: str) -> list[tuple[str, bool]]:
        """Each with whether it is advice on an option. That is hidden, since a report's reader ran no command."""
        first, *rest = re.split(r"(?<=\.)(?= )", note)
        return [(first, False), *((each, bool(re.search(" --[a-z]", each))) for each in rest)]

    def figures(self) -> Figures:
        return finished(dict(section.figure for section in self.sections if section.figure), self.is_simulated)


def check_places(report: Destination, figures: Path | None) -> None:
    """Before any work, so that a slip in a path costs no time."""
    if isinstance(report, Path) and report.suffix.lower() not in (".html", ".htm"):
        raise OntolensError(
            f"{report}: a report is an .html file. For SVG, PDF, CSV and LaTeX files, give --figures DIR."
        )
    if isinstance(report, Path) and (report.is_dir() or not report.parent.is_dir()):
        raise OntolensError(f"{report} cannot be written: it is a folder, or is in one that does not exist.")
    if figures and figures.exists() and not figures.is_dir():
        raise OntolensError(f"{figures} is a file, and --figures takes a folder.")


def save_page(page: Page, report: Destination, figures: Path | None) -> None:
    drawn = page.figures()
    tables = [table for section in page.sections for table in section.tables]
    vector = {name: saved(figure, "svg") for name, figure in drawn.items()}
    if figures:
        stems = {f"{table.name}{'-simulated' * page.is_simulated}": table for table in tables}
        files = {f"{stem}.csv": _csv(table) for stem, table in stems.items()}
        files |= {f"{stem}.tex": _latex(table, page.is_simulated) for stem, table in stems.items()}
        files |= {f"{name}.svg": content for name, content in vector.items()}
        files |= {f"{name}.pdf": saved(figure, "pdf") for name, figure in drawn.items()}
        with claimed(figures, list(files), page.kind, "--figures"):
            for name, content in files.items():
                with replacing(figures / name) as file:
                    file.write(content)
    if report:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("ontolens.reports", ""), autoescape=True, undefined=jinja2.StrictUndefined
        )
        links = {f"{name}.svg": data_url("image/svg+xml", content) for name, content in vector.items()}
        links |= {f"{table.name}.csv": data_url("text/csv", _csv(table)) for table in tables}
        with opened(report) as file:
            file.write(environment.get_template("page.html").render(page=page, links=links, style=STYLE).encode())


def _csv(table: Table) -> bytes:
    text = io.StringIO()
    write_csv([table.header, *table.rows], text)
    return text.getvalue().encode("utf-8-sig")


def _latex(table: Table, is_simulated: bool) -> bytes:
    header, numeric = list(map(table.title_of, table.header)), list(map(table.is_numeric, range(len(table.header))))
    return tabular(header, table.shown_rows(None), numeric, "Simulated data" * is_simulated).encode()
