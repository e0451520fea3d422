"""How figures are styled, saved and shown in a notebook."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ontolens.errors import OntolensError
from ontolens.reports.style import PAGE_WIDTH
from ontology.lexicon import did_you_mean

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

        return str(macro("figure", name, data_url("image/png", saved(self, "png")), round(110 * self.get_figwidth())))


class Figures(dict[str, Figure]):
    """matplotlib figures by name. A notebook shows them all."""

    def _repr_html_(self) -> str:
        return "\n".join(figure.shown(name) for name, figure in self.items() if isinstance(figure, PaperFigure))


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


def saved(figure: Figure, format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=200, metadata={"Creator": "ontolens"})
    return content.getvalue()


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
