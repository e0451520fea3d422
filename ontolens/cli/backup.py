"""The `backup` command."""

from pathlib import Path
from typing import Annotated

import typer

from ontolens.cli import options
from ontolens.cli.options import Format, opened
from ontolens.cli.output import print_report


def backup(
    collection: options.CollectionPath,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that holds no collection yet.")],
    format: options.FormatOption = Format.TABLE,
) -> None:
    """Copy a collection, even while it is in use. Its image files are not copied."""
    with opened(collection) as opened_collection:
        print_report(opened_collection.backup(folder), format)
