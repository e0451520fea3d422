"""Reading judgments in any layout, and importing each exactly once."""

import random
import shutil
from contextlib import suppress

import openpyxl
import pytest
from helpers import refused, save_noise, write
from studies import HEADER, vote_rows, write_votes

from ontolens import Collection, OntolensError, Pair, rate
from ontolens.tables.reading import read_tables

VOTES = [("ann", "p", "q", 1), ("bo", "q", "r", -1), ("ann", "r", "s", 0), ("bo", "s", "p", -1), ("ann", "p", "r", 1)]


def sided(header, words, separator=","):
    rows = [separator.join([*vote[:3], words[1 - vote[3]]]) for vote in VOTES]
    return "\n".join([header.replace(",", separator), *rows])


def by_name(row):
    return {1: row[1], 0: "Tie", -1: row[2].upper() + ".png"}[row[3]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (sided("Judge ID,Left Image,Right Image,Choice", ["LEFT", " Same", "right "], ";"), {}),
        ("\ufeffComplexity study\r\n\r\n" + sided(HEADER, ["L", "=", "R"], "\t").replace("\n", "\r\n\r\n"), {}),
        (sided("operator,imageA,imageB,moreComplex", ["A", "neutral", "B"]), {}),
        (sided("user,model_a,model_b,winner", ["model_a", "tie (bothbad)", "model_b"]), {}),
        (sided("observer,img1,img2,is_1_selected", ["TRUE", "0.5", "no"]), {}),
        (sided("sme,chip_a,chip_b,b_wins", ["0", "0,5", "1"], ";"), {}),
        (sided("rater,left,right,left_won,right_won", ["1,0", "0,0", "0,1"]), {"outcomes": {"neither": "same"}}),
        (sided("rater,left,right,left_selected,right_selected,same_selected", ["x,,", ",,x", ",x,"]), {}),
        (sided("judge,model_a,model_b,winner_model_a,winner_model_b,winner_tie", ["1,0,0", "0,0,1", "0,1,0"]), {}),
        (sided("participant,Input.image1,Input.image2,answer,expert", ["image1,yes", "tie,no", "image2,no"]), {}),
        (
            sided("subject_id,ref,right,winner,operator", ["left,lab", "same,lab", "right,lab"]),
            {"map": {"ref": "left"}},
        ),
        (
            "\n".join([HEADER, *(",".join([*row[:3], by_name(row)]) for row in VOTES), "bo,p,q,timeout"]).replace(
                "Tie", "none"
            ),
            {"outcomes": {"none": "same", "timeout": "skip"}},
        ),
        (
            "judge,winner,loser,result,rt_1,rt_2\nann,,,,,\n"
            + "\n".join(
                f"{w},{a if o >= 0 else b},{b if o >= 0 else a},{'win' if o else 'tie'},1,2" for w, a, b, o in VOTES
            ),
            {},
        ),
        (sided("rater,left,right,most_complex", ["ArrowLeft", "equal", "Right is more complex"]), {}),
        (sided("rater,first,second,final answer", ["left", "draw", "right"]), {}),
        (sided(HEADER, ["1.0", "0", "-1"]), {"outcomes": {"1": "left", "0": "same", -1: "Right"}}),
        (
            sided("wer,links,rechts,sieger", ["links", "gleich", "rechts"]),
            {
                "map": {"wer": "rater", "links": "left", "rechts": "right", "sieger": "winner"},
                "outcomes": {"gleich": "same"},
            },
        ),
        ("\n".join([HEADER, *(",".join([*row[:3], by_name(row)]) for row in VOTES)]), {}),
        (
            "judge,winner,loser,tie\n"
            + "\n".join(f"{w},{a if o >= 0 else b},{b if o >= 0 else a},{not o}" for w, a, b, o in VOTES),
            {},
        ),
        (
            "site_a,site_b,response_time,file_a,file_b,response,rater\n"
            + "\n".join(f"A,B,3,{a},{b},{['left', 'same', 'right'][1 - o]},{w}" for w, a, b, o in VOTES),
            {},
        ),
    ],
)
def test_layouts(text, options):
    clean = rate(write("clean.csv", sided(HEADER, ["left", "same", "right"])))
    found = rate(write("votes.csv", text), **options)
    assert [each.name for each in found.scores] == [each.name for each in clean.scores]
    assert [each.elo for each in found.scores] == pytest.approx([each.elo for each in clean.scores])
    assert found.raters == clean.raters
    assert clean.scores[0].name == "p"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (sided(HEADER, ["1", "0", "-1"]), "row 2.*numbers can mean either side.*--outcome"),
        (sided("rater,img1,img2,choice", ["1", "same", "2"]), "not guessed"),
        ("left,right,winner\n1,2,1\n2,1,1\n1,2,2", "not guessed"),
        (sided(HEADER, ["left", "maybe", "right"]), "row 4, column 'winner': 'maybe' is not left, same or right"),
        ("left,right,winner\np,q,p\nq,r,r\nr,p,q", "row 4.*neither of the row's two images"),
        ("left,right,winner\na,b,a\nb,a,a", "could be images or sides"),
        (sided("rater,left,right,less complex", ["left", "same", "right"]), "no header tells which image won"),
        (sided("rater,one,another,winner", ["left", "same", "right"]), "no header tells the two images"),
        (sided("rater,left,right,least_complex_choice", ["left", "same", "right"]), "which image won"),
        ("left,right,correct_response,participant_response\np,q,left,right\nq,p,right,left", "which image won"),
        ("left,right,choice_anna,choice_ben\np,q,left,right\nq,p,right,left", "a row for each judgment"),
        ("image_a,image_b,a_side,response\np,q,right,left", "not always on the left"),
        ("left,right,left_won,right_won\np,q,1,0\nq,p,0,0", "row 3: neither side won"),
        ("left,right,left_won\np,q,1\nq,p,", "could be a loss, or no answer"),
        ("winner,loser,count\np,q,7", "each row must be one judgment"),
        ("left,right,winner,winner\np,q,left,right", "a row for each judgment"),
        ("site_left,site_right,tile_1,tile_2,winner\nA,B,p,q,left", "the images could be"),
        ("site_a,site_b,run_a,run_b,winner\np,q,r,s,left", "the images could be"),
        ("left,right,winner\np,,left", "row 2: one of its two images is not named"),
        ("left,right,winner,question\np,q,left,beauty\nq,p,left,size", "several questions"),
        ("left,right,winner,drawn\np,q,left,adaptively", "random or chosen"),
        ("left,right,winner\np,p,left", "no answered judgment"),
        (HEADER, "no rows"),
    ],
)
def test_what_is_unclear_is_named_and_never_guessed(text, message):
    with pytest.raises(OntolensError, match=message):
        rate(write("votes.csv", text))


def test_images_may_be_called_like_sides_or_numbers():
    for a, b, c, d in ("abcd", ["1", "2", "007", "7"]):
        rows = [
            f"{b},{a},{b}",
            f"{a},{c},{a}",
            f"{d},{c},{c}",
            f"{d},{b},{b}",
            f"{d},{a},{a}",
            f"{c},{d},{d}",
            f"{c},{d},{c}",
        ]
        assert [each.name for each in rate(write_votes("votes.csv", rows, "left,right,winner")).scores] == [b, a, c, d]


def test_self_pairs_and_unanswered_rows_are_skipped_and_counted(ripples):
    rows = ["r,c1,c2,left", "r,c1,chips/c1.png,same", "r,c3,c4,", "R ,c2,c1,right"]
    ratings = ripples.rate(write_votes("votes.csv", rows))
    assert "2 new judgments, 1 skipped for pairing an image with itself, 1 skipped for having no" in str(
        ratings.imports[0]
    )
    assert [(each.name, each.repeats) for each in ratings.raters] == [("r", 1)]


def test_an_unknown_image_stops_every_file(ripples):
    good, bad = (
        write_votes("good.csv", vote_rows(range(9), 20)),
        write_votes("bad.csv", ["r,c1,c2,left", "r,c1,c99,left"]),
    )
    with refused(ripples, r"bad.csv, row 3: 'c99' names no file.*Did you mean c9"):
        ripples.rate(good, bad)


def test_every_sheet_of_judgments_is_read():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the study"])
    workbook.active.append(["None so far"])
    for rater in ("r1", "r2"):
        sheet = workbook.create_sheet(rater)
        for line in (HEADER, *vote_rows(range(6), 15, int(rater[1]), raters=[rater])):
            sheet.append(line.split(","))
    joined = workbook.create_sheet("all")
    for row in [*workbook["r1"].values, *list(workbook["r2"].values)[1:]]:
        joined.append(row)
    workbook.save("votes.xlsx")
    assert [each.judgments for each in rate("votes.xlsx").raters] == [15, 15]


def test_one_question_is_taken_from_a_file_of_several():
    file = write("votes.csv", "left,right,winner,question\np,q,left,Beauty\np,q,right,complexity\np,q,right,complexity")
    assert (rate(file).scores[0].name, rate(file, study="beauty").scores[0].name) == ("q", "p")
    assert rate(file, map={"question": "ignore"}).judgments == 3
    assert (
        rate(write("asked.csv", file.read_text().replace("Beauty", "Prettier?")), question="prettier?").judgments == 1
    )


def test_sheets_on_different_questions_are_not_pooled():
    workbook = openpyxl.Workbook()
    for question, count in (("complexity", 10), ("beauty", 7)):
        sheet = workbook.create_sheet(question)
        for line in (f"{HEADER},question", *(f"{row},{question}" for row in vote_rows(range(9), count, count))):
            sheet.append(line.split(","))
    workbook.save("votes.xlsx")
    assert (rate("votes.xlsx").judgments, rate("votes.xlsx", study="beauty").judgments) == (10, 7)


def test_another_question_joins_a_study_only_by_name(ripples):
    ripples.rate(write_votes("votes.csv", vote_rows(range(9), 20)))
    write_votes("beauty.csv", [f"{row},beauty" for row in vote_rows(range(9), 20, 1)], f"{HEADER},question")
    with refused(ripples, "asks 'beauty'"):
        ripples.rate("beauty.csv")
    assert ripples.rate("beauty.csv", study="complexity").judgments == ripples.rate("beauty.csv").judgments == 40


def stored(collection):
    collection.export_judgments("stored.csv")
    return sorted(
        ",".join(row[:4]).replace("chips/", "").replace(".png", "")
        for row in read_tables(collection.path.parent / "stored.csv")[0].rows
    )


@pytest.mark.parametrize(("images", "count"), [(30, 60), (4, 200), (30, 3)], ids=["sparse", "dense", "tiny"])
def test_nothing_is_lost_or_doubled(ripples, images, count):
    first, more, other = (vote_rows(range(images), count, seed) for seed in range(3))
    first.append(first[0])  # A true repeat.
    shuffled = random.Random(0).sample(first + more, len(first + more))
    for path, rows, expected in (
        ("votes.csv", first, first),
        ("votes.csv", first, first),
        ("copy.csv", first, first),
        ("votes.csv", first + more, first + more),
        ("copy.csv", first, first + more),
        ("sorted.csv", shuffled, first + more),
        ("votes.csv", shuffled, first + more),
        ("day2.csv", [*other, first[1]], [*first, *more, *other, first[1]]),
        ("all.csv", [*first, *more, *other, first[1]], [*first, *more, *other, first[1]]),
    ):
        ripples.rate(write_votes(path, rows), shuffles=5)
        assert stored(ripples) == sorted(expected), path


def one_way_round(row):
    rater, left, right, winner = row.split(",")
    return rater, sorted([left, right]), {"left": left, "right": right}.get(winner, "")


@pytest.mark.parametrize("images", [6, 12, 30])
def test_sorting_hides_nothing_even_where_pairs_repeat_often(ripples, images):
    ann, ben = (vote_rows(range(images), 300, seed, raters=[name]) for seed, name in enumerate(["ann", "ben"]))
    ripples.rate(write_votes("ann.csv", ann), write_votes("ben.csv", ben), shuffles=5)
    assert ripples.rate(write_votes("all.csv", sorted(ann + ben, key=lambda row: row[4:]))).judgments == 600
    ann = sorted(ann)
    ann[50] = ann[50].rpartition(",")[0] + (",same" if "same" not in ann[50] else ",left")
    assert ripples.rate(write_votes("ann.csv", ann[1:])).judgments == 600
    assert sorted(map(one_way_round, stored(ripples))) == sorted(map(one_way_round, ann + ben))
    with suppress(OntolensError):  # An extract may be asked about, but is never added.
        ripples.rate(write_votes("extract.csv", sorted(ben)[::2]))
    assert ripples.info().judgments == {"complexity": 600}


def test_times_tell_a_retest_from_a_copy(ripples):
    rows = vote_rows(range(30), 40)
    for path, time, count in (
        ("a.csv", "2024-01-01T10:00:31", 40),
        ("b.csv", "2024-01-01 10:00", 40),
        ("a.csv", "2024-02-01", 80),
    ):
        assert ripples.rate(write_votes(path, [f"{row},{time}" for row in rows], f"{HEADER},time")).judgments == count
    with refused(ripples, "rows, raters or times"):
        ripples.rate(write_votes("c.csv", [f"{row},1/2/24" for row in rows], f"{HEADER},time"))


def test_a_copy_with_other_raters_names_is_asked_about(ripples):
    ann, ben = (vote_rows(range(30), 50, seed, raters=[name]) for seed, name in enumerate(["ann", "ben"]))
    ripples.rate(
        write_votes(f"{rows[0][:3]}.csv", [row[4:] for row in rows], "left,right,winner") for rows in (ann, ben)
    )
    with refused(ripples, "--overlap known"):
        ripples.rate(write_votes("all.csv", sorted(ann + ben)))
    ripples.rate("all.csv", overlap="known")
    ripples.rate("ann.csv", "all.csv")
    assert stored(ripples) == sorted(ann + ben)


def test_raters_who_share_a_list_of_pairs_are_not_asked_about(ripples):
    rows = [row[3:] for row in vote_rows(range(30), 40)]
    differing = ["c0,c29,left", "c0,c29,right"]
    files = [write_votes(f"{n}.csv", [f"r{n},{row}" for row in [*rows, differing[n]]]) for n in (0, 1)]
    assert ripples.rate(files).judgments == 82


def test_reversed_codes_can_be_put_right(ripples):
    rows = [row.replace("same", "left") for row in vote_rows(range(5), 100)]
    write_votes("votes.csv", [row.replace("left", "1").replace("right", "2") for row in rows])
    ripples.rate("votes.csv", outcomes={"1": "right", "2": "left"})
    ripples.rate("votes.csv", outcomes={"1": "left", "2": "right"}, overlap="known")
    assert stored(ripples) == sorted(rows)


def test_withdrawing_a_corrected_copy_brings_back_the_original(ripples):
    rows = [f"r1,c{n},c{n + 1},left" for n in range(25)]
    ripples.rate(write_votes("votes.csv", rows))
    assert ripples.rate(write_votes("v2.csv", ["r1,c0,c1,same", *rows[1:]]), overlap="known").imports[0].corrected == 1
    ripples.withdraw("v2.csv")
    assert stored(ripples) == sorted(rows)


def test_a_moved_file_is_withdrawn_by_its_new_path(ripples):
    ripples.rate(write_votes("votes.csv", vote_rows(range(9), 20)))
    ripples.rate(shutil.move("votes.csv", "moved.csv"))
    assert ripples.withdraw("moved.csv") == 20


def test_judgments_pass_to_a_copy_of_a_removed_image(ripples):
    before = ripples.rate(write_votes("votes.csv", vote_rows(range(9), 60))).scores
    originals = ripples.names()
    ripples.add(shutil.copytree("chips", "copies"))
    ripples.remove(originals)
    assert ripples.annotations("c4")["ol:eloScore"] == next(each.elo for each in before if "c4" in each.name)
    assert ripples.rate("votes.csv").imports[0].known == 60


def test_a_file_that_grew_by_a_repeat_or_at_its_top(ripples):
    rows = vote_rows(range(9), 5)
    for version, added in ((rows, 5), (rows * 2, 5), (["r9,c1,c2,left", *rows * 2], 1)):
        assert ripples.rate(write_votes("votes.csv", version)).imports[0].added == added


def test_a_file_overwritten_with_a_new_batch_loses_nothing(ripples):
    first, second = vote_rows(range(30), 40, 1), vote_rows(range(30), 40, 2)
    ripples.rate(write_votes("votes.csv", first))
    ripples.rate(write_votes("votes.csv", [*second, first[7]]))
    assert stored(ripples) == sorted([*first, *second, first[7]])


def test_corrections_replace_and_deleted_rows_are_reported(ripples):
    rows = [f"r1,c{n},c{n + 1},left" for n in range(25)]
    ripples.rate(write_votes("votes.csv", rows), write_votes("backup.csv", rows))
    fixed = [*rows[:3], "r1,c3,c4,right", *rows[4:9], "r1,c9,c29,left", *rows[10:20], "r2,c20,c21,left", *rows[21:]]
    (report,) = ripples.rate(write_votes("votes.csv", [*fixed[1:], "r1,c0,c5,same"])).imports
    assert (report.added, report.corrected, report.known) == (1, 3, 21)
    assert "Still counted, though no longer in the file: 1 judgment (votes.csv, row 2)." in str(report)
    ripples.rate("backup.csv", "votes.csv")
    assert stored(ripples) == sorted([*fixed, "r1,c0,c5,same"])
    ripples.withdraw("backup.csv")
    assert ripples.withdraw("votes.csv") == 26
    assert ripples.names(has="eloScore") == []
    ripples.rate("votes.csv")
    assert stored(ripples) == sorted([*fixed[1:], "r1,c0,c5,same"])


@pytest.mark.parametrize("path", ["votes.csv", "other.csv"])
@pytest.mark.parametrize(("overlap", "count"), [("new", 50), ("known", 25)])
def test_the_same_pairs_with_other_answers_are_asked_about(ripples, path, overlap, count):
    first = [f"c{n},c{n + 1},left" for n in range(25)]
    second = [*first[:15], *(row.replace("left", "right") for row in first[15:])]
    ripples.rate(write_votes("votes.csv", first, "left,right,winner"))
    with refused(ripples, "15 equal rows.*--overlap known.*--overlap new"):
        ripples.rate(write_votes(path, second, "left,right,winner"))
    assert ripples.rate(path, overlap=overlap).judgments == count
    assert ripples.rate(path).judgments == ripples.rate(path, overlap=overlap).judgments == count


def test_files_are_matched_with_no_collection_too():
    first, more = vote_rows(range(20), 30, 1), vote_rows(range(20), 10, 2)
    ratings = rate(write_votes("a.csv", first), "a.csv", write_votes("b.csv", first + more))
    assert ([each.added for each in ratings.imports], ratings.judgments) == ([30, 0, 10], 40)


@pytest.mark.parametrize("export", ["out.csv", "out.xlsx"])
def test_an_export_comes_back_whole_and_only_once(ripples, export):
    rows = vote_rows(range(20), 150, raters=["=1+1", "<b>é</b>", "007"])
    ripples.rate(write_votes("votes.csv", rows), study="Beauty")
    ripples.study("beauty").judge(Pair("c1", "c2"), "same", "web", simulated=True)
    before = ripples.rate(study="beauty")
    ripples.export_judgments(export, "beauty")
    assert ripples.rate(export).imports[0].known == 151
    assert export != "out.csv" or "'=1+1" in (ripples.path.parent / export).read_text("utf-8")
    with Collection("fresh", create=True) as fresh:
        fresh.add("chips")
        again = fresh.rate(export)
        assert (again.study, again.raters, again.simulated) == ("beauty", before.raters, 1)
        assert [(each.name, each.elo) for each in again.scores] == [(each.name, each.elo) for each in before.scores]
        assert fresh.rate("votes.csv", study="beauty").judgments == 151
    with refused(ripples, "source of this collection's judgments"):
        ripples.export_judgments("votes.csv", "beauty")


def test_judgments_follow_the_picture_through_moves_and_removal(ripples):
    rows = vote_rows(range(8), 80)
    before = ripples.rate(write_votes("votes.csv", rows)).scores
    shutil.move("chips/c2.png", "chips/renamed.png")
    ripples.add("chips")
    ripples.remove("c3")
    shutil.move("chips/c3.png", "kept.png")
    ratings = ripples.rate("votes.csv")
    assert (ratings.imports[0].known, len(ratings.scores), len(stored(ripples))) == (80, 7, 80)
    ripples.add(save_noise("chips/c3.png", 1))  # Another picture under the old name inherits nothing.
    assert len(ripples.rate().scores) == 7
    ripples.add("kept.png")
    assert "behind the judgments" in ripples.outdated()[0]
    assert ripples.names(has="eloScore") == []
    assert [each.elo for each in ripples.rate().scores] == [each.elo for each in before]
