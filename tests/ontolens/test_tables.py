import csv
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import refused, save_noise, write

from ontolens import Collection, OntolensError

CLEAN = "file,View,depth (m),specimen,site\na,dorsal,1.5,007,NA\nb,ventral,-20,12,\n"
EXPECTED = {
    "a": {"view": "Dorsal", "depth (m)": 1.5, "specimen": "007", "site": "NA"},
    "b": {"view": "Ventral", "depth (m)": -20, "specimen": "12"},
}


def everything(collection):
    return {name: collection.annotations(name) for name in collection.names()}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n,,,,,,\n"),
        "Survey of 2024,,,,\nChecked:,yes\n\n" + CLEAN,
        "Survey:,North Sea,2024\n" + CLEAN,
        CLEAN.replace("dorsal", "DORSAL ").replace("-20", "\u221220"),
        CLEAN.replace("\na,", "\nchips\\a.png,").replace("\nb,", '\n"b.png",'),
        ",file,View,depth (m),specimen,site\n0,a,dorsal,1.5,007,NA\n1,b,ventral,-20,12\n",
    ],
)
def test_a_table_as_saved_reads_like_the_clean_one(chips, text):
    chips.annotate(write("labels.csv", text))
    assert {name: chips.annotations(name) for name in "ab"} == EXPECTED


def test_a_workbook(chips):
    book = openpyxl.Workbook()
    book.active.append(["Notes"]), book.active.append(["Read me first"])
    sheet = book.create_sheet("Specimens")
    for row in (
        ["Survey"],
        [],
        ["file", "View", "depth", "taken"],
        ["a", "dorsal", 1.5, date(2024, 5, 31)],
        ["b", None, 20],
    ):
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save("labels.xlsx")
    chips.annotate("labels.xlsx")
    assert chips.annotations("a") == {"view": "Dorsal", "depth": 1.5, "taken": date(2024, 5, 31)}
    assert chips.annotations("b") == {"view": "Dorsal", "depth": 20}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("file,site\na,A\n\nzz,B\n", {}, "labels.csv, row 4: 'zz' names no file"),
        ("file,site\na,A\n,B\n", {}, "row 3: it names no image"),
        ("file,site\nyy,X\n", {}, "no column names images"),
        ("a.png,A\nb.png,B\n", {}, "no header row"),
        ("a,A\nb,B\n", {}, "no header row"),
        ("file,depth\na,1\nb,deep\nc,3\n", {}, "row 3, column 'depth': 'deep' is not a number"),
        ('file,depth\na,"1,234"\n', {}, "decimal mark or a thousands mark"),
        ("file;depth;size\na;1.234;1,5\n", {}, "decimal mark or a thousands mark"),
        ("file,site\na,Bay, north\nb,B\n", {}, "row 2: it has more cells"),
        ('file,site\na,"Bay\nb,B\n', {}, "row 2: a quotation mark is never closed"),
        ("file,site,closest\na,X,b\nbb,Y,c\nc,Z,a\n", {}, "row 3: 'bb' names no file"),
        ('file,site,notes\na,X,cracked\nb,Y,"\nc,Z,"\nd,W,x\n', {}, "row 3: a quoted cell takes in the rows below"),
        ("file,L,l\na,1,2\n", {}, "'L' and 'l' count as the same"),
        ("file,bottom type\na,Ripples\n", {"terms": {"Ripples": "ol:FineRipples"}}, "which is under it"),
        ("file,bottom type\na,Posidonia\n", {"terms": {"Posidonia": "ol:Dorsal"}}, "value of another property"),
        ("file,family,genus\na,F,G\nb,H,G\n", {"map": {"family,genus": "ol:taxon"}}, "under another taxon"),
        ("file,site\n", {}, "no rows"),
        (CLEAN, {"key": "fiel"}, r"Did you mean file\?"),
        (CLEAN, {"map": {"View": "ol:veiw"}}, r"Did you mean ol:view\?"),
        (CLEAN, {"map": {"site": "ol:filePath"}}, "only `add` sets it"),
        (CLEAN, {"terms": {"Riple": "ol:Ripples"}}, "no term is called 'Riple'"),
    ],
)
def test_a_bad_table_changes_nothing(chips, text, options, message):
    with refused(chips, message):
        chips.annotate(write("labels.csv", text), **options)


@pytest.mark.parametrize(
    "cells", ["31/05/2024 01/06/2024", "5/31/2024 6/1/2024", "31.05.2024 1.6.2024", "31-May-2024 1-Jun-2024"]
)
def test_dates_as_spreadsheets_save_them(chips, cells):
    chips.annotate(write("labels.csv", "file,taken\na,{}\nb,{}\n".format(*cells.split())))
    assert chips.annotations("b") == {"taken": date(2024, 6, 1)}


def test_an_ambiguous_date_is_not_guessed(chips):
    assert "day could come first or second" in str(chips.annotate(write("labels.csv", "file,taken\na,01/06/2024\n")))
    assert chips.annotations("a") == {"taken": "01/06/2024"}


def test_options_settle_what_is_unclear(chips):
    Path("labels.csv").write_bytes("file;depth;code;site\na;1,234;1;Sète\nb;5;x;\nc;6;3;\n".encode("cp1252"))
    with refused(chips, "not UTF-8"):
        chips.annotate("labels.csv")
    chips.annotate("labels.csv", encoding="cp1252", decimal=",", text=["code"])
    assert chips.annotations("a") == {"depth": 1.234, "code": "1", "site": "Sète"}


def test_a_namesake_file_outside_the_collection_is_not_annotated(chips):
    save_noise("other/chips/a.png", 9)
    with refused(chips, "not in the collection"):
        chips.annotate(write("other/labels.csv", "file,site\nchips/a.png,A\n"))


def test_cells_match_terms_or_become_new_ones(chips):
    table = 'file,bottom_type,site\na,rippled; coral,Rock\nb,Ripple 45°,\nc,ripple 45°,\nd,"Sand, Seagras",\n'
    report = chips.annotate(write("labels.csv", table))
    assert [(new.term, new.count, new.nearest) for new in report.new_terms[:1]] == [(":Ripple_45", 2, "Ripples")]
    assert chips.names(where="?image ol:site :Rock ; ol:bottomType ol:Coral") == ["chips/a.png"]
    assert len(chips.names(has="bottomType=Ripples")) == 1
    chips.annotate(terms={"Ripple 45°": "ol:FineRipples"})
    assert len(chips.names(has="bottomType=Ripples")) == 3
    chips.annotate(terms={"Ripple 45°": "Sand"})
    assert len(chips.names(has="bottomType=Ripples")) == 1


def test_a_shared_label_needs_a_choice_unless_one_is_in_use(chips):
    chips.annotate(write("theirs.ttl", '@prefix x: <urn:x#> . x:Sand a owl:Class ; rdfs:label "Sand" .'))
    with refused(chips, "row 2, column 'bottom type': 'sand' could mean ol:Sand, x:Sand"):
        chips.annotate(write("one.csv", "file,bottom type\na,sand\n"))
    chips.annotate("one.csv", terms={"sand": "x:Sand"})
    chips.annotate(write("two.csv", "file,bottom type\nb,Sand\n"))
    assert len(chips.names(where="?image ol:bottomType x:Sand")) == 2


def test_columns_build_a_hierarchy_and_maps_are_remembered(chips):
    table = "file,genus,species,position\na,Ligophorus,minor,dorsal\nb,Ligophorus,,ventral\nc,Haliotrema,minor,dorsal\n"
    chips.annotate(write("one.csv", table), map={"genus,species": "ol:taxon", "position": "ol:view"})
    chips.annotate(write("two.csv", "file,Genus,Species,POSITION\nd,ligophorus,Minor,Dorsal\n"))
    assert chips.annotations("d")["taxon"] == "Ligophorus minor"
    assert len(chips.names(has="taxon=Ligophorus")) == 3
    assert chips.names(has=["taxon=Ligophorus minor", "position=dorsal"]) == ["chips/a.png", "chips/d.png"]
    assert len(chips.names(has="species=minor")) == 3
    with refused(chips, "could mean :Haliotrema_minor, :Ligophorus_minor"):
        chips.names(has="taxon=minor")

    chips.export("export.csv")
    write("export.csv", Path("export.csv").read_text("utf-8-sig").replace(",Haliotrema,", ",Ligophorus,"))
    chips.annotate("export.csv")
    assert chips.annotations("c")["taxon"] == "Ligophorus minor"


def test_scores_are_filled_only_through_a_map(chips):
    chips.annotate(write("labels.csv", "file,complexity,elo,ol:entropy\na,3,1200,9\n"), map={"elo": "ol:eloScore"})
    assert chips.annotations("a") == {"complexity": 3, "ol:eloScore": 1200}
    assert chips.names(where="?image :complexity 3", has=["complexity=3", "eloScore>1100"]) == ["chips/a.png"]


def test_corrections_replace_and_edits_stay(chips):
    chips.annotate(write("labels.csv", "file,view,site\na,dorsl,A\nb,dorsal,A\nc,dorsal,A\n"))
    chips.edit("b", {"site": "B"})
    report = chips.annotate(write("labels.csv", "file,view,site\na,dorsal,\nb,dorsal,C\n"))
    assert report.clashes == ["site of chips/b.png"]
    assert [chips.annotations(name) for name in "abc"] == [{"view": "Dorsal"}, {"view": "Dorsal", "site": "B"}, {}]
    assert not chips.sparql("ASK { :dorsl ?p ?o }")


def test_a_later_table_overrules_until_it_is_withdrawn(chips):
    first = write("first.csv", "file,view\na,dorsal\n")
    chips.annotate(first)
    assert chips.annotate(write("second.csv", "file,view\na,ventral\n")).overruled == 1
    chips.annotate(first)
    assert chips.annotations("a") == {"view": "Ventral"}
    assert chips.withdraw("second.csv") == 1
    assert chips.annotations("a") == {"view": "Dorsal"}


AWKWARD = ["=1+1", "'=x", "-dash", '" } # <b>', "a;b", "two\nlines", "007", "NA", "@é° %20 [1]", "日本"]


@pytest.mark.parametrize(
    "file", ["export.csv", "export.tsv", "export.xlsx", "export.ttl", "export.nt", "export.rdf", "export.jsonld"]
)
def test_an_export_reads_back(collection, file):
    names, vectors = [text.replace("\n", " ") for text in AWKWARD], np.eye(len(AWKWARD))
    annotations = {
        "=note": AWKWARD,
        "site": [text.replace(";", ",") for text in AWKWARD],
        "bottom type": [["Coral", "Fine ripples"], "Posidonia"] * 5,
        "tags": [["x;y", "z"], None] * 5,
        "name": ["not the image's"] * 10,
        "exact": [0.1 + 0.2, 1e-300, -1 / 3, 2.0**70, 5] * 2,
        "taken": [date(2024, 5, 31), None] * 5,
        "simulated": [True, False] * 5,
    }
    collection.add_vectors(names, vectors, annotations)
    before = everything(collection)
    assert (before["=1+1"]["exact"], before["'=x"]["=note"]) == (0.1 + 0.2, "'=x")
    collection.export(file)
    assert collection.annotate(file).overruled == 0
    assert everything(collection) == before
    with Collection("fresh", create=True) as fresh:
        fresh.add_vectors(names, vectors)
        fresh.annotate(file)
        assert everything(fresh) == before


def test_exported_text_is_never_a_formula(points):
    points.edit("p0", {"host": "=1+1", "depth": -3})
    points.export("export.csv")
    points.export("export.xlsx")
    rows = list(csv.DictReader(Path("export.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["host"], rows[0]["depth"]) == (6, "'=1+1", "-3")
    cells = {cell.value: cell.data_type for cell in openpyxl.load_workbook("export.xlsx").active[2]}
    assert (cells["=1+1"], cells[-3]) == ("s", "n")


def test_an_export_can_start_a_collection_and_spares_the_original_table(chips):
    chips.annotate(write("labels.csv", CLEAN))
    with refused(chips, "source of this collection's annotations"):
        chips.export("labels.csv")
    Path("out").mkdir()
    chips.export("out/export.csv")
    with Collection("fresh", create=True) as fresh:
        fresh.add(table="out/export.csv")
        assert everything(fresh) == everything(chips)


def test_python_values_keep_their_type_unless_the_property_has_one(collection):
    collection.add_vectors(
        ["a", "b"], np.eye(2), {"id": ["1", "2"], "ping": [2**60, 1], "depth": np.float32([0.5, np.nan])}
    )
    collection.edit("b", {"depth": "7", "id": 3})
    assert everything(collection) == {
        "a": {"id": "1", "ping": 2**60, "depth": 0.5},
        "b": {"id": "3", "ping": 1, "depth": 7},
    }
    with refused(collection, "'deep' is not a number"):
        collection.edit("b", {"depth": "deep"})


def test_numpy_columns(collection):
    annotations = {
        "taken": np.array(["2024-05-31", "NaT"], "datetime64[ns]"),
        "tag": np.array([b"x", b"y"]),
        "size": np.float32([0.3, 2]),
    }
    collection.add_vectors(["a", "b"], np.eye(2), annotations)
    assert everything(collection) == {
        "a": {"taken": date(2024, 5, 31), "tag": "x", "size": 0.3},
        "b": {"tag": "y", "size": 2},
    }
    assert collection.names(where="?image :size ?size", bind={"size": 0.3}, has={"size": np.float32([0.3, 5])}) == ["a"]
    for bad in ({"size": {"a": 5, "b": 6}}, {"size": 5}, [{"size": 5}, {"size": 6}]):
        with refused(collection, "must"):
            collection.add_vectors(["a", "b"], np.eye(2), bad)


def test_row_numbers_do_not_name_numbered_files(collection):
    collection.add([save_noise(f"{n}.png", n) for n in (1, 2)])
    collection.annotate(write("labels.csv", '"","id","site"\n1,2,B\n2,1,A\n'))
    assert collection.annotations("1") == {"site": "A"}


def test_an_identifier_is_not_made_a_number_by_an_earlier_table(chips):
    chips.annotate(write("one.csv", "file,specimen\na,12\n"))
    with refused(chips, "--text 'specimen'"):
        chips.annotate(write("two.csv", "file,specimen\nb,007\n"))


def test_an_export_changes_only_what_was_edited_in_it(chips):
    def annotate_export(old, new):
        chips.export("export.csv")
        chips.annotate(write("export.csv", Path("export.csv").read_text("utf-8-sig").replace(old, new)))

    chips.annotate(write("labels.csv", "file,view,site\na,ventral,X\nb,lateral,Y\n"))
    annotate_export("Ventral", "Dorsal")
    chips.export("export.ttl")
    chips.annotate("export.ttl")
    chips.annotate(write("labels.csv", "file,view,site\na,lateral,X\nb,,Y\n"))
    assert [chips.annotations(name) for name in "ab"] == [{"view": "Lateral", "site": "X"}, {"site": "Y"}]
    annotate_export("Lateral", "Dorsal")
    annotate_export(",Y", ",")
    assert [chips.annotations(name) for name in "ab"] == [{"view": "Dorsal", "site": "X"}, {}]
    chips.withdraw("export.csv")
    assert [chips.annotations(name) for name in "ab"] == [{"view": "Lateral", "site": "X"}, {"site": "Y"}]


def test_corrections_to_a_hierarchy(chips):
    table = "file,family,genus,species\na,Oldidae,Ligophorus,alpha\nb,Oldidae,Ligophorus,beta\n"
    chips.annotate(write("labels.csv", table), map={"family,genus,species": "ol:taxon"})
    chips.annotate(write("labels.csv", table.replace("Oldidae", "Newidae")))
    chips.annotate(write("fix.csv", "file,species\na,beta\n"))
    assert len(chips.names(where="?image ol:taxon :Ligophorus_beta, :Ligophorus, :Newidae")) == 2
    assert not chips.sparql("ASK { ?any ?p :Oldidae }")


def test_a_site_is_not_taken_for_an_imported_class(chips):
    chips.annotate(write("theirs.ttl", '<urn:x#1> a owl:Class ; rdfs:label "Lagoon" . <urn:x#2> rdfs:label "Bay" .'))
    chips.annotate(write("labels.csv", "file,site\na,Lagoon\na,Bay\n"))
    assert chips.names(where="?image ol:site :Lagoon, <urn:x#2>") == ["chips/a.png"]


def test_empty_sheets_are_passed_over(chips):
    workbook = openpyxl.Workbook()
    workbook.save("empty.xlsx")
    with refused(chips, "no rows"):
        chips.annotate("empty.xlsx")
    sheet = workbook.create_sheet("labels")
    sheet.append(["file", "depth"])
    sheet.append(["a", 3])
    workbook.create_sheet("Sheet3")
    workbook.save("labels.xlsx")
    chips.annotate("labels.xlsx")
    assert chips.annotations("a") == {"depth": 3}


def test_rows_without_an_image_are_skipped_only_if_asked(chips, cli):
    labels = write("labels.csv", "file,depth\na,1\nzz,unknown\n,3\nb,4\n")
    assert "--skip-missing passes over" in cli("annotate", chips.path, labels, status=1).err
    assert (
        "Skipped 2 rows with no image: row 3 (zz), row 4." in cli("annotate", chips.path, labels, "--skip-missing").out
    )
    assert [chips.annotations(name) for name in "ab"] == [{"depth": 1}, {"depth": 4}]
    assert chips.details("b").annotations[0].values[0].fact.sources[0].row == 5
    with refused(chips, "no 'file' cell names an image"):
        chips.annotate(write("labels.csv", "file,depth\nzz,1\n"), key="file", skip_missing=True)
    chips.add(save_noise("more/a.png", 9).parent)
    with refused(chips, "'a' could be"):
        chips.annotate(write("labels.csv", "file,depth\na,1\nb,2\n"), skip_missing=True)


def test_a_cell_may_keep_the_extension_of_the_original(chips):
    report = chips.annotate(write("labels.csv", "original,site\na.tif,X\nb.PNG,Y\nc,Z\n"))
    assert report.notes == ["Took 1 row to mean a file of another format: a.tif is chips/a.png."]
    chips.add(save_noise("chips/a.tif", 9))
    chips.annotate("labels.csv")
    assert chips.names(has="site=X") == ["a.tif"]
    with pytest.raises(OntolensError, match="names no file"):
        chips.search("b.tif")


def test_new_columns_that_fit_the_vocabulary_are_pointed_out_once(chips):
    labels = write("labels.csv", "file,Species,Genus,Seen from,Side\na,x,G,dorsal,left\nb,y,G,Ventral,dorsal\n")
    assert chips.annotate(labels).notes == [
        "Seen from holds terms of ol:view. To make it that, give --map 'Seen from=ol:view'.",
        "To join the ranks into one taxon, give --map Genus,Species=ol:taxon.",
    ]
    assert chips.annotate(labels).notes == []
    chips.annotate(labels, map={"Seen from": "ol:view", "Genus,Species": "ol:taxon"})
    assert chips.names(has=["view=dorsal", "taxon=G"]) == ["chips/a.png"]


def test_a_new_term_counts_images_and_not_rows(chips):
    report = chips.annotate(write("labels.csv", "file,site,depth\na,Bay,1\na,Bay,2\nb,Bay,3\n"))
    assert [(each.label, each.count) for each in report.new_terms] == [("Bay", 2)]


def test_a_beginners_slips_are_told_apart(chips, cli):
    labels = write("labels.csv", "file,site\na,X\n")
    assert "Put --table before it" in cli("add", "new", "chips", labels, status=1).err
    assert "add COLL FOLDER --table FILE" in cli("add", "new", "--table", labels, status=1).err
    assert "'chips' is a folder" in cli("search", chips.path, "chips", status=1).err
    assert "what to suggest before the images" in cli("suggest", chips.path, "chips/a.png", status=1).err


def test_not_applicable_is_no_number_but_may_be_text(chips):
    chips.annotate(write("labels.csv", "file,length,sex\na,n/a,N/A\nb,N/A,male\nc,2.5,male\n"))
    assert [chips.annotations(name) for name in "ac"] == [{"sex": "N/A"}, {"length": 2.5, "sex": "male"}]
