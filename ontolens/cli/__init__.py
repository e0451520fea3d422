"""The command line. It only parses and prints; commands import the rest when they run."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from ontolens.cli import complexity, evaluation, exporting, inspecting, mapping, searching, writing
from ontolens.cli.backup import backup
from ontolens.cli.demo import demo
from ontolens.cli.output import warn
from ontolens.cli.serving import serve
from ontolens.errors import OntolensError

COMMANDS: tuple[Callable[..., None], ...] = (
    demo,
    writing.add,
    writing.annotate,
    searching.search,
    searching.sparql,
    evaluation.evaluate,
    evaluation.learn,
    evaluation.suggest,
    complexity.measure,
    complexity.rate,
    complexity.predict,
    mapping.map,
    inspecting.info,
    inspecting.terms,
    inspecting.check,
    writing.remove,
    exporting.export,
    backup,
    serve,
)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"ontolens {version('ontolens')}")
        raise typer.Exit


def _ontolens(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find images that look alike among those that mean the right thing."""


def _app(first_word: list[str]) -> typer.Typer:
    """With only the command that is named, if one is: setting them all up takes longer than a search."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_ontolens)
    for command in [each for each in COMMANDS if [each.__name__] == first_word] or COMMANDS:
        app.command()(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # The process is ours. Looking for cycles, at Python's pace and at exit, is wasted time.
        arguments = sys.argv[1:]
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names may be in any script, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        _app(arguments[:1])(arguments, prog_name="ontolens")
    except OntolensError as error:
        warn(f"Error: {error}")
        sys.exit(1)
