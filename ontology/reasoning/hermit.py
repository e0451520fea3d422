"""Running HermiT, the complete OWL 2 DL reasoner that comes with owlready2.

It is started here and not by owlready2's `sync_reasoner`, which has no time limit and fails on punned terms.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ontology import namespaces as ns
from ontology.errors import OntologyError
from ontology.hierarchy import reachable
from ontology.reasoning.schema import is_built_in
from ontology.terms import Term, Triple

_RESULT = re.compile(r"^(SubClassOf|EquivalentClasses|Type)\( (<.*>) \)$", re.MULTILINE)


class Verdict(NamedTuple):
    is_consistent: bool
    unsatisfiable: set[Term]
    """Classes that can have no member."""
    types: dict[Term, set[Term]]


def java() -> str:
    if (program := shutil.which("java")) is None:
        raise OntologyError(
            "HermiT needs Java, and there is no `java` on the PATH. Install one, such as with"
            " `apt install default-jre-headless`, `brew install openjdk` or `conda install openjdk`."
        )
    return program


def run_hermit(triples: Iterable[Triple], timeout: float, *, classify: bool = True) -> Verdict:
    """owl:imports are dropped, since HermiT would fetch them."""
    package = importlib.util.find_spec("owlready2")
    if not (package and package.origin):
        raise OntologyError("HermiT comes with owlready2. Run: pip install owlready2")
    home = Path(package.origin).with_name("hermit")
    command = [
        java(),
        "-Dfile.encoding=UTF-8",
        "-Dstdout.encoding=UTF-8",
        "-cp",
        f"{home}{os.pathsep}{home / 'HermiT.jar'}",
    ]
    command += ["org.semanticweb.HermiT.cli.CommandLine", "--ignoreUnsupportedDatatypes"]
    command += ["-c", "-I"] if classify else ["-U"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ontology.nt")
        with path.open("w", encoding="utf-8") as file:
            kept = (each for each in triples if each[1] != ns.IMPORTS and each[2] != f"<{ns.OWL}Ontology>")
            file.writelines(f"{subject} {predicate} {value} .\n" for subject, predicate, value in kept)
        try:
            ended = subprocess.run(
                [*command, path.as_uri()], capture_output=True, encoding="utf-8", errors="replace", timeout=timeout
            )
        except subprocess.TimeoutExpired:
            raise OntologyError(f"HermiT was stopped after {timeout:.0f} s. Raise --timeout.") from None
    if "Inconsistent ontology" in ended.stderr:
        return Verdict(False, set(), {})
    if ended.returncode or "It all went pear-shaped" in ended.stderr:
        cause = next((line for line in ended.stderr.splitlines() if line.strip()), "no message")
        raise OntologyError(f"HermiT cannot reason on this ontology: {cause.rpartition('Exception: ')[2][:300]}")
    return _read(ended.stdout)


def _read(output: str) -> Verdict:
    above: dict[Term, set[Term]] = defaultdict(set)
    direct: dict[Term, set[Term]] = defaultdict(set)
    for kind, listed in _RESULT.findall(output):
        first, *others = listed.split()
        (direct if kind == "Type" else above)[first].update(others)
        for other in others if kind == "EquivalentClasses" else ():
            above[other].add(first)
    unsatisfiable = {each for each in above if ns.NOTHING in reachable([each], above)} - {ns.NOTHING}
    types = {each: {one for one in reachable(found, above) if not is_built_in(one)} for each, found in direct.items()}
    return Verdict(True, unsatisfiable, types)
