import csv
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import save_noise, write


def test_search_in_each_format(points, cli):
    search = ["search", "collection", "p0", "--has", "view=dorsal"]
    result = cli(*search, "--format", "json")
    found = json.loads(result.out)
    assert found["candidates"] == 2
    assert found["hits"][1] == {
        "rank": 2,
        "name": "p5",
        "distance": 5,
        "annotations": {"view": "Dorsal", "depth": 60},
        "path": None,
    }
    assert result.err == "No view is known for 1 image, of 6.\n"
    rows = list(csv.DictReader(cli(*search, "--format", "csv").out.splitlines()))
    assert [(row["name"], row["bottomType"]) for row in rows] == [("p2", "Coral; Medium ripples"), ("p5", "")]
    assert cli(*search).out.splitlines()[-1].split() == ["2", "p5", "5.000", "Dorsal", "60"]


def test_several_queries_give_a_list_unless_combined(points, cli):
    search = ["search", "collection", "p0", "p5", "--format", "json"]
    assert [each["query"] for each in json.loads(cli(*search).out)] == ["p0", "p5"]
    assert json.loads(cli(*search, "--combine").out)["candidates"] == 4


def test_no_filter_is_silently_dropped(points, cli):
    assert "empty" in cli("remove", "collection", "--where", "", "--yes", status=1).err
    twice = ["--where", "?image :depth 10", "--where", "?image a ol:Image"]
    assert "only once" in cli("remove", "collection", *twice, "--yes", status=1).err
    assert len(points) == 6


def test_info(points, cli):
    assert "Ripples (3)" in cli("info", "collection").out
    summary = json.loads(cli("info", "collection", "--format", "json").out)
    depth = next(each for each in summary["properties"] if each["name"] == "depth")
    assert (summary["images"], depth["images"], depth["range"]) == (6, 5, [10, 60])


def test_users_text_cannot_drive_the_terminal(points, cli):
    points.edit("p1", {"host": "[red]\x1b[2Jx"})
    assert "[red] [2Jx" in cli("search", "collection", "p0").out


def test_a_failed_first_add_leaves_nothing_behind(cli):
    result = cli("add", "new", write("bad.png", "text"), status=1)
    assert (result.out, result.err) == ("", "Error: bad.png is not an image, or is damaged.\n")
    assert not Path("new").exists()


def test_a_partly_failed_add_says_so_in_its_status(cli):
    save_noise("chips/a.png", 0)
    write("chips/bad.png", "text")
    result = cli("add", "new", "chips", status=1)
    assert "Added 1 image" in result.out
    assert "bad.png" in result.err


def test_remove_by_filter_and_by_source(points, cli):
    cli(
        "annotate",
        "collection",
        write("more.csv", "id,kind\np1,Posidonia\n"),
        "--map",
        "kind=ol:bottomType",
        "--term",
        "Posidonia=ol:Seagrass",
    )
    assert points.names(has="bottomType=seagrass") == ["p1"]
    assert cli("remove", "collection", "--source", "more.csv").out == "Withdrew 1 value.\n"
    assert cli("remove", "collection", "--has", "bottomType=Ripples", "--yes").out == "Removed 3 images.\n"
    assert points.names() == ["p3", "p4", "p5"]


@pytest.mark.slow
def test_the_demo_runs_twice_and_so_do_the_commands_it_prints(cli):
    cli("demo", "my demo")
    printed = cli("demo", "my demo").out
    assert "simulated" in printed.splitlines()[0]
    assert "148 unchanged" in printed
    assert "1,980 already known" in printed
    assert "ol:eloScore ?elo FILTER" in printed
    assert "Simulated data" in Path("my demo/complexity-report.html").read_text("utf-8")
    assert "19 queries" in printed and "Model 2 - Model 1" in printed
    assert "Simulated data" in Path("my demo/models-report.html").read_text("utf-8")
    assert len(list(Path("my demo/bar-files/queries").iterdir())) == 19
    commands = [shlex.split(line) for line in printed.partition("Try next:")[2].strip().splitlines()]
    assert len(commands) >= 5
    assert commands[0][-2:] == ["serve", "my demo/survey"]
    for command in commands[1:]:
        cli(*command[command.index("-m") + 2 if "-m" in command else 1 :])


def test_the_demo_keeps_out_of_other_peoples_folders(cli):
    write("work/thesis.tex", "")
    assert "holds other files" in cli("demo", "work", status=1).err


def test_an_approximate_search_says_so(cli, points):
    assert "of 5 candidates, approximately:" in cli("search", "collection", "p0", "--approximate").out
    assert json.loads(cli("search", "collection", "p0", "--format", "json").out)["approximate"] is False


def test_help_and_search_by_name_import_only_what_they_need(points):
    for arguments, unwanted in ((["--help"], "numpy"), (["search", "collection", "p0", "--has", "view"], "cv2")):
        command = [sys.executable, "-X", "importtime", "-m", "ontolens", *arguments]
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
        assert "typer" in imported
        assert unwanted not in imported
