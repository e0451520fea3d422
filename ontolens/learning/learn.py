"""The `learn` operation."""

from dataclasses import dataclass

from ontolens.errors import OntolensError, counted
from ontolens.evaluating.evaluate import evaluate
from ontolens.evaluating.results import with_interval
from ontolens.learning.fitting import fit_and_store, teachers
from ontolens.searching.conditions import Columns, used_properties
from ontolens.storage import learned as stored
from ontolens.workspace import Workspace

MOST_QUERIES = 3000


@dataclass(frozen=True)
class LearnReport:
    by: str
    examples: int
    classes: int
    folds: int
    map_before: float | None
    map_after: float | None
    """Both on images that were held out."""
    gain: float
    gain_low: float | None
    gain_high: float | None
    simulated: bool
    notes: list[str]

    def __str__(self) -> str:
        interval = None if self.gain_low is None or self.gain_high is None else (self.gain_low, self.gain_high)
        lines = [
            f"Learned a distance from the {self.by} of {counted(self.examples, 'image')}, in {self.classes:,} classes.",
            f"Cross-validated MAP, in {self.folds} folds: {self.map_before:.3f} before and {self.map_after:.3f} after,"
            f" a gain of {with_interval(self.gain, interval, '+.3f')}.",
            *["From simulated data."] * self.simulated,
            *self.notes,
            "Search now uses it. `ontolens learn --undo` goes back to the plain distance.",
        ]
        return "\n".join(lines)

    __repr__ = __str__


def learn(workspace: Workspace, by: Columns, group: Columns) -> LearnReport:
    with workspace.read() as view:
        if not (properties := used_properties(view, by)):
            raise OntolensError("Say what to learn from: give --by COLS.")
        trial = evaluate(view, workspace.engine, by, {"group": group, "learn": True, "sample": MOST_QUERIES})
    with workspace.write("learn") as writer:
        what, offered = fit_and_store(writer, properties), len(teachers(writer, properties))
    gain, before, after = trial.differences[0], trial.models["model1"]["map"], trial.models["model3"]["map"]
    notes = trial.notes
    if offered > what.examples:
        notes.append(f"The images to learn from were drawn from {offered:,}.")
    low, high = gain.interval or (None, None)
    figures = (before, after, gain.mean, low, high)
    return LearnReport(trial.relevant, what.examples, what.classes, trial.folds, *figures, trial.is_simulated, notes)


def unlearn(workspace: Workspace) -> bool:
    with workspace.write("learn") as writer:
        if was_learned := stored.learned(writer) is not None:
            stored.store(writer, None)
        return was_learned
