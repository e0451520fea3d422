"""A report's parts, and saving them: as one HTML file, and as a folder of figures and tables."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from ontolens.errors import OntolensError
from ontolens.files import claimed, replacing
from ontolens.reports.destinations import Destination, opened
from ontolens.reports.latex import tabular
from ontolens.reports.style import PAGE_WIDTH, STYLE
from ontolens.tables.writing import write_csv
from ontology.lexicon import did_you_mean

MOST_ROWS_SHOWN = 1000

Style = Mapping[str, Any]
"""Settings of matplotlib, as in rcParams."""

_FIGURE_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # A name such as $5 is text.
    "text.usetex": False,
    "svg.fonttype": "none",  # The viewer's fonts cover every script, and the text can be edited.
    "svg.hashsalt": "ontolens",
    "pdf.fonttype": 42,  # TrueType. Many journals refuse Type 3.
    "ps.fonttype": 42,
}
_PAPER_STYLE = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.fontsize": "small",
    "axes.prop_cycle": "cycler(color=['#0072b2', '#d55e00', '#555555'])",  # Safe for colour-blind eyes.
    "savefig.dpi": 300,
}
_DRAWING = r"^(font|svg|pdf|ps|savefig|text)\."  # The settings that count when a figure is saved.
_drawing = threading.RLock()


class PaperFigure(Figure):
    """It is saved under the settings that it was drawn with, and a notebook shows it with no need of pyplot."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._style = {str(name): value for name, value in matplotlib.rcParams.find_all(_DRAWING).items()}

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled(self._style):
            super().savefig(*arguments, **options)

    def _repr_html_(self) -> str:
        return self.shown("")

    def shown(self, name: str) -> str:
        from ontolens.notebook.markup import macro

        return str(macro("figure", name, _data_url("image/png", _saved(self, "png")), round(110 * self.get_figwidth())))


class Figures(dict[str, Figure]):
    """matplotlib figures by name. A notebook shows them all."""

    def _repr_html_(self) -> str:
        return "\n".join(figure.shown(name) for name, figure in self.items() if isinstance(figure, PaperFigure))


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

    def figures(self) -> Figures:
        return finished(dict(section.figure for section in self.sections if section.figure), self.is_simulated)


@contextmanager
def styled(style: Style | None = None) -> Iterator[None]:
    """Figures are drawn and saved within this. Threads take turns, since matplotlib's settings and fonts are shared."""
    with _drawing, matplotlib.rc_context(_FIGURE_STYLE | dict(style or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def for_paper(width: float = PAGE_WIDTH, style: Style | None = None) -> AbstractContextManager[None]:
    """As `styled`, for figures that are printed at `width` inches."""
    if not (isinstance(width, int | float) and 2.5 <= width <= 20):
        raise OntolensError(f"A figure is 2.5 to 20 inches wide, such as 3.4 for one column, and not {width!r}.")
    if unknown := [name for name in style or () if name not in matplotlib.rcParams]:
        raise OntolensError(f"matplotlib has no setting {unknown[0]!r}.{did_you_mean(unknown[0], matplotlib.rcParams)}")
    return styled({**_PAPER_STYLE, **(style or {}), "figure.figsize": (width, width)})


def finished(figures: Mapping[str, Figure], is_simulated: bool) -> Figures:
    for figure in figures.values() if is_simulated else ():
        figure.suptitle("Simulated data", x=0.995, ha="right", color="#b3400c", size="small", weight="bold")
    return Figures(figures)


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
    vector = {name: _saved(figure, "svg") for name, figure in drawn.items()}
    if figures:
        stems = {f"{table.name}{'-simulated' * page.is_simulated}": table for table in tables}
        files = {f"{stem}.csv": _csv(table) for stem, table in stems.items()}
        files |= {f"{stem}.tex": _latex(table, page.is_simulated) for stem, table in stems.items()}
        files |= {f"{name}.svg": content for name, content in vector.items()}
        files |= {f"{name}.pdf": _saved(figure, "pdf") for name, figure in drawn.items()}
        with claimed(figures, list(files), page.kind, "--figures"):
            for name, content in files.items():
                with replacing(figures / name) as file:
                    file.write(content)
    if report:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("ontolens.reports", ""), autoescape=True, undefined=jinja2.StrictUndefined
        )
        links = {f"{name}.svg": _data_url("image/svg+xml", content) for name, content in vector.items()}
        links |= {f"{table.name}.csv": _data_url("text/csv", _csv(table)) for table in tables}
        with opened(report) as file:
            file.write(environment.get_template("page.html").render(page=page, links=links, style=STYLE).encode())


def _saved(figure: Figure, format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=200, metadata={"Creator": "ontolens"})
    return content.getvalue()


def _csv(table: Table) -> bytes:
    text = io.StringIO()
    write_csv([table.header, *table.rows], text)
    return text.getvalue().encode("utf-8-sig")


def _latex(table: Table, is_simulated: bool) -> bytes:
    header, numeric = list(map(table.title_of, table.header)), list(map(table.is_numeric, range(len(table.header))))
    return tabular(header, table.shown_rows(None), numeric, "Simulated data" * is_simulated).encode()


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
