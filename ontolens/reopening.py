"""A result knows its collection's folder, and looks there for pictures and names when it is shown.

So a search pays nothing for its display, and a result still shows once the collection is closed.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ontolens.cache.view import View
from ontolens.workspace import Workspace


@contextmanager
def reopened(folder: Path) -> Iterator[View]:
    with closing(Workspace(folder, create=False)) as workspace, workspace.read() as view:
        yield view
