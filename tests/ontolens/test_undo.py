"""Taking back one edit leaves the collection as it was before it."""

from contextlib import closing

import pytest
from helpers import write

from ontolens.web.served import ServedCollection


@pytest.fixture
def served(points):
    with closing(ServedCollection(points.path)) as opened:
        yield opened


def everything(collection):
    return [collection.details(name) for name in collection.names()], collection.terms(), collection.offers()


@pytest.mark.parametrize("earlier", [{}, {"view": None, "site": "Only here", "depth": [1, 2]}])
@pytest.mark.parametrize("values", [{"view": "ventral", "site": "New", "colour": "red"}, {"depth": None, "site": None}])
def test_undoing_restores_values_sources_and_terms(served, earlier, values):
    served.edit(["p0", "p1"], earlier)
    before = everything(served)
    edit = served.edit_undoably(["p1", "p0", "p2"], values)
    assert everything(served) != before
    assert served.undo(edit) == 3
    assert everything(served) == before


def test_after_an_undo_a_file_holds_again(served):
    served.undo(served.edit_undoably(["p0"], {"host": "Slip"}))
    served.annotate(write("labels.csv", "name,host\np0,Corrected\n"))
    assert served.annotations("p0")["host"] == "Corrected"


def test_a_later_edit_and_a_removal_stay(served):
    edit = served.edit_undoably(["p0", "p1", "p2"], {"depth": 5})
    served.edit("p1", {"depth": 6})
    served.remove("p2")
    assert served.undo(edit) == 1
    assert [served.annotations(name)["depth"] for name in ("p0", "p1")] == [10, 6] and "p2" not in served.names()


def test_a_taxon_that_the_edit_moved_goes_back(served):
    labels = write("labels.csv", "name,family,genus\np0,Aidae,Alpha\np1,Aidae,Alpha\np2,Bidae,Beta\n")
    served.annotate(labels, map={"family,genus": "ol:taxon"})
    before = everything(served)
    edit = served.edit_undoably(["p0"], {"family": "Bidae"})
    assert served.names(has="taxon=Bidae") == ["p0", "p1", "p2"]
    served.undo(edit)
    assert everything(served) == before
