"""Past a stated limit comes a clear refusal, under a cap on memory and processor time. Within it, all works."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import openpyxl
import pytest
import tifffile
from helpers import save_noise, write

DEEP = 50_000
RDF_XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:e#">{}</rdf:RDF>'
OWL_XML = '<Ontology xmlns="http://www.w3.org/2002/07/owl#"><SubClassOf><Class IRI="urn:a"/>{}</SubClassOf></Ontology>'
CAPPED = """import json, resource, sys
from contextlib import redirect_stderr, suppress
from io import StringIO
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from ontolens.cli import main
for arguments in json.loads(sys.argv[1]):
    with redirect_stderr(StringIO()) as said, suppress(SystemExit):
        main(arguments)
    print(json.dumps(said.getvalue()))
"""


def nested(opening, middle, closing, depth):
    return opening * depth + middle + closing * depth


def sparse(name, start=b""):
    with Path(name).open("wb") as file:
        file.write(start)
        file.truncate(5 * 2**30)
    return name


def with_stray_cell(name, place):
    book = openpyxl.Workbook()
    for row in (["file", "note"], ["p0", "near"]):
        book.active.append(row)
    book.active[place] = " "
    book.save(name)
    return name


def packed_zeros(name):
    """It claims 3 GiB."""
    with zipfile.ZipFile(name, "w") as packed:
        packed.writestr("xl/worksheets/sheet1.xml", "0")
        packed.infolist()[0].file_size = 3 * 2**30
    return name


def claiming_pixels(name):
    save_noise(name, 0)
    data = bytearray(Path(name).read_bytes())
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path(name).write_bytes(data)
    return name


def chain(link, length):
    return "".join(f":level{n} {link} :level{n + 1} .\n" for n in range(length))


def wide(columns):
    return "file," + ",".join(f"c{n}" for n in range(columns - 1)) + "\np0" + ",1" * (columns - 1)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.slow
def test_refusals_are_clear_and_cheap(points, monkeypatch):
    entities = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(10))
    laughs = f'<!DOCTYPE r [<!ENTITY a0 "ha">{entities}]>' + RDF_XML.format("<e:T><e:p>&a10;</e:p></e:T>")
    complements = nested("<ObjectComplementOf>", '<Class IRI="urn:b"/>', "</ObjectComplementOf>", 1500)
    annotations = {
        sparse("big.csv"): "limit is 512 MiB",
        sparse("big.xlsx"): "limit is 512 MiB",
        sparse("big.ttl"): "limit is 2 GiB",
        packed_zeros("packed.xlsx"): "limit is 2,048 MiB",
        with_stray_cell("far.xlsx", "XFD1048576"): "stray cell",
        write("wide.csv", wide(20_000)): "limit is 5,000",
        write("long.csv", "file,note\np0," + "x" * 300_000): "limit (131072)",
        write("deep.jsonld", nested('{"urn:p":', "1", "}", DEEP)): "more than 200 deep",
        write("deep.owx", OWL_XML.format(complements)): "more than 200 deep",
        write("deep.rdf", RDF_XML.format(nested("<e:T><e:p>", "x", "</e:p></e:T>", DEEP))): "more than 2,000 deep",
        write("quoted.ttl", f"\n:a :b {nested('<<( :a :b ', '1', ' )>>', DEEP)} ."): "line 2: RDF 1.2",
        write("laughs.rdf", laughs): "limit on input amplification",
        write("classes.ttl", chain("rdfs:subClassOf", 5000)): "more than 200 levels",
        write("concepts.ttl", chain("skos:broader", 5000)): "more than 200 levels",
        write("properties.ttl", chain("rdfs:subPropertyOf", 5000)): "more than 200 levels",
    }
    queries = {
        sparse("big.rq"): "more than 1,000,000 characters",
        write("deep.rq", f"ASK {nested('{', '', '}', DEEP)}"): "more than 64 deep",
        write("long.rq", "ASK { VALUES ?x { " + "1 " * 60_000 + "} }"): "more than 50,000 words",
    }
    tifffile.imwrite("huge.tif", shape=(20_000, 20_000), dtype="u1")
    tifffile.imwrite("bands.tif", shape=(2000, 2000, 500), dtype="u2", photometric="minisblack", planarconfig="contig")
    tifffile.imwrite("stack.tif", shape=(5001, 2, 2), dtype="u1", photometric="minisblack")
    images = {
        "stack.tif": "5,000 pages",
        claiming_pixels("huge.png"): "150,000,000",
        "huge.tif": "150,000,000",
        "bands.tif": "500 bands",
    }
    commands = [["annotate", "collection", str(each)] for each in annotations]
    commands += [["sparql", "collection", str(each)] for each in queries] + [["add", "new", each] for each in images]
    before = points.info()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, json.dumps(commands)], text=True).splitlines()
    expected = annotations | queries | images
    said = dict(zip(expected, map(json.loads, lines), strict=True))
    assert {file: text for file, text in said.items() if expected[file] not in text or "Error:" not in text} == {}
    assert points.info() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deep.jsonld", nested('{"urn:p":', '"' + "[{" * 300 + '"', "}", 200)),
        (
            "deep.owx",
            OWL_XML.format(nested("<ObjectComplementOf>", '<Class IRI="urn:b"/>', "</ObjectComplementOf>", 197)),
        ),
        ("deep.rdf", RDF_XML.format(nested("<e:T><e:p>", "x", "</e:p></e:T>", 990))),
        ("deep.ttl", f":a :b {nested('[ :b ', '1', ' ]', 3000)} ."),
        ("shifts.ttl", '# a << b\n:a :b "1 << 2", \'<<\', """say "<<" twice""", <urn:it\'s#x> .'),
        ("classes.ttl", chain("rdfs:subClassOf", 200) + "<urn:ontolens:image/p0> a :level0 ."),
        ("wide.csv", wide(400)),
    ],
    ids=lambda each: each[:12],
)
def test_what_is_just_within_a_limit_loads(points, name, text):
    before = points.info().triples
    points.annotate(write(name, text))
    assert points.info().triples > before
    assert points.terms()
    assert points.facets().facets


def test_a_stray_cell_far_below_the_table_changes_nothing(points):
    points.annotate(with_stray_cell("stray.xlsx", "H100000"))
    assert points.names(has="note=near") == ["p0"]
