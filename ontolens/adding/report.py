"""What an `add` did."""

from dataclasses import dataclass, field

from ontolens.annotating.report import AnnotateReport
from ontolens.errors import counted


@dataclass
class AddReport:
    added: int = 0
    changed: int = 0
    """Described again, because the file, the descriptor or an option changed."""
    moved: int = 0
    replaced: int = 0
    """Removed, because their file is now cut otherwise."""
    unchanged: int = 0
    total: int = 0
    descriptor: str | None = None
    failed: list[str] = field(default_factory=list)
    """Why each unreadable file in a folder was left out."""
    notes: list[str] = field(default_factory=list)
    annotations: AnnotateReport | None = None

    def __str__(self) -> str:
        others = {
            "described again": self.changed,
            "moved": self.moved,
            "replaced": self.replaced,
            "unchanged": self.unchanged,
        }
        counts = [f"Added {counted(self.added, 'image')}", *(f"{n:,} {what}" for what, n in others.items() if n)]
        lines = [f"{', '.join(counts)}. The collection holds {self.total:,}.", *self.notes, str(self.annotations or "")]
        return "\n".join(filter(None, lines))

    __repr__ = __str__
