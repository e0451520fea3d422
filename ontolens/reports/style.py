"""How reports look. The web app allows the style sheet by its hash, and need not import matplotlib for that."""

from pathlib import Path

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")

PAGE_WIDTH = 7.0
"""Of a figure, in inches: both columns of a journal's page."""
