"""The `demo` command."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from ontolens.cli.options import Format, opened
from ontolens.cli.output import say
from ontolens.errors import OntolensError

_NOTICE = "SIMULATED.txt"
_RIPPLES = "?image ol:bottomType ol:Ripples ; :range ?metres FILTER(?metres < 30)"
_JUDGED_HARD = "?image ol:bottomType ol:Ripples ; ol:eloScore ?elo FILTER(?elo > 1100)"
_BY_SITE = "SELECT ?site (COUNT(*) AS ?chips) { ?image ol:site ?site ; ol:bottomType ol:Ripples } GROUP BY ?site"


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put the demo's files.")] = Path(
        "ontolens-demo"
    ),
) -> None:
    """Build two collections of simulated images, search each, rate the complexity of one, and evaluate on the other."""
    from ontolens.cli.evaluations import print_evaluation
    from ontolens.cli.ratings import print_ratings
    from ontolens.demo import files, seabed

    _claim(folder)
    survey, bars, report = folder / "survey", folder / "bars", folder / "complexity-report.html"
    say("All images and raters in this demo are simulated.\n\n1. A sonar survey of five sites\n")
    labels, judgments = files.write_survey(folder / "survey-files")
    with opened(survey, create=True) as collection:
        say(str(collection.add(table=labels, pixel_size=seabed.PIXEL_SIZE)))
        _search(survey, "chip-002", "where", _RIPPLES, folder / "survey-top10.png")

        say("\n2. Its complexity: measured, judged in pairs by six simulated raters, and predicted")
        say(f"\n$ {_command('measure', survey)}\n{collection.measure()}")
        say(f"\n$ {_command('rate', survey, '--judgments', judgments, '--report', report)}")
        print_ratings(collection.rate(judgments, report=report), Format.TABLE)
        say(f"The report is in {report}\n\n$ {_command('predict', survey)}\n{collection.predict()}")
    _search(survey, "chip-004", "where", _JUDGED_HARD, folder / "complex-top10.png")

    say("\n3. Haptoral bars in six shape classes\n")
    with opened(bars, create=True) as collection:
        say(str(collection.add(table=files.write_bars(folder / "bar-files"))))
    unknown = folder / "bar-files" / "queries"
    _search(bars, str(unknown / "unknown-003.png"), "has", "view=dorsal", folder / "bars-top10.png")

    say("\n4. Model 1 against Model 2, on 19 unknown bars whose view is known")
    queries, report = folder / "bar-files" / "queries.csv", folder / "models-report.html"
    columns = ["--relevant", "shapeClass,view", "--filter-by", "view"]
    say(f"\n$ {_command('evaluate', bars, *columns, '--queries', queries, '--report', report)}")
    with opened(bars) as collection:
        evaluation = collection.evaluate("shapeClass,view", filter_by="view", queries=queries, report=report)
    print_evaluation(evaluation, Format.TABLE)
    say(f"The report is in {report}")

    say("\nTry next:\n")
    for arguments in (
        ["serve", survey],
        ["info", survey],
        ["search", survey, "chip-004", "--has", "bottomType=Coral,Clutter", "--sheet", folder / "coral.png"],
        ["search", survey, "chip-072", "--has", "bottomType=Ripples", "--has", "complexity>1100"],
        ["search", bars, unknown / "unknown-011.png", "--has", "view=ventral", "-k", "5"],
        ["suggest", bars, "shapeClass", unknown / "unknown-011.png", "--has", "view=ventral"],
        ["evaluate", survey, "--relevant", "bottomType", "--learn", "--compare", "pixels"],
        ["sparql", survey, _BY_SITE],
        ["export", bars, folder / "bars.xlsx"],
    ):
        say(f"  {_command(*arguments)}")


def _claim(folder: Path) -> None:
    """The demo writes only into an empty folder, or one of its own."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _NOTICE).exists():
            raise OntolensError(f"{folder} holds other files. Give the demo a new or empty folder.")
        (folder / _NOTICE).write_text("`ontolens demo` simulated everything in this folder.\n", encoding="utf-8")
    except OSError as error:
        raise OntolensError(f"{folder}: {error.strerror}.") from error


def _search(path: Path, image: str, option: str, condition: str, sheet: Path) -> None:
    from ontolens.cli.hits import print_hits

    say(f"\n$ {_command('search', path, image, f'--{option}', condition, '--sheet', sheet)}")
    with opened(path) as collection:
        hits = (
            collection.search(image, where=condition) if option == "where" else collection.search(image, has=condition)
        )
        collection.sheet(hits, sheet)
    print_hits([hits], Format.TABLE)
    say(f"The picture is in {sheet}")


def _command(*arguments: object) -> str:
    """A command that runs as printed, even from an environment that is not activated."""
    program = [sys.executable, "-m", "ontolens"] if Path(sys.argv[0]).stem != "ontolens" else [sys.argv[0]]
    return shlex.join([*(["ontolens"] if shutil.which("ontolens") else program), *map(str, arguments)])
