"""The reports' style sheet. The web app allows it by its hash, and need not import matplotlib for that."""

from pathlib import Path

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
