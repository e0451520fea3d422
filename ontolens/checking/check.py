"""The `check` operation."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from ontolens.batches import batched
from ontolens.cache.view import View
from ontolens.checking.contradictions import contradictions
from ontolens.checking.problems import CheckReport, Finding, Problem
from ontolens.checking.values import Values
from ontolens.checking.with_hermit import add_verdict
from ontolens.errors import OntolensError
from ontolens.files import located
from ontolens.storage.inferring import current_core
from ontolens.storage.records import GIVEN_VECTORS
from ontology.reasoning import hermit
from ontology.reasoning.left_out import left_out


def check(view: View, reasoner: bool, timeout: float) -> CheckReport:
    if not 0 < timeout < 1e6:
        raise OntolensError(f"The time limit must be a positive number of seconds, not {timeout}.")
    if reasoner:
        hermit.java()
    core, constructs = current_core(view.reader), defaultdict(list)
    for term, construct in sorted(left_out(core.schema, core.rules)):
        constructs[construct].append(view.lexicon.compact(term) if term[0] == "<" else "an unnamed class")
    problems = [*contradictions(view, core), *Values(view, core).problems(), *_files(view)]
    report = CheckReport(problems, {construct: sorted(set(names)) for construct, names in sorted(constructs.items())})
    if reasoner:
        add_verdict(view, core.schema, report, timeout)
    report.problems.sort(key=lambda each: (not each.is_error, list(Finding).index(each.kind), each.subject))
    return report


def _files(view: View) -> Iterator[Problem]:
    if view.reader.setting("descriptor", {}).get("name") == GIVEN_VECTORS:
        return
    from ontolens.adding.identity import has_changed  # Slow to import.

    root = view.reader.root
    # A source's chips are named together.
    firsts = view.reader.values("SELECT min(id) FROM images GROUP BY iif(chip IS NULL, id, path) ORDER BY 1")
    for image in chain.from_iterable(map(view.reader.images_by_id, batched(firsts))):
        if image.path and not (path := located(root, image.path)).is_file():
            message = "has no file. If it has moved, `add` it from its new place; or else `remove` it"
            yield Problem(Finding.MISSING_FILE, image.source_name, message, [str(path)])
        elif image.path and has_changed(root, image):
            message = "has changed since it was added. Run `ontolens add`"
            yield Problem(Finding.CHANGED_FILE, image.source_name, message, [str(path)])
