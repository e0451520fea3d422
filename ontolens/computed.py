"""Storing what ontolens computes as triples, and telling what needs computing again."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from ontolens.batches import batched
from ontolens.errors import counted
from ontolens.storage.judgments import Ballots, studies
from ontolens.storage.learned import learned
from ontolens.storage.reader import Reader
from ontolens.storage.records import Source, SourceKind
from ontolens.storage.statements import Said
from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology import terms
from ontology.terms import Term, Triple

DEFAULT_STUDY = "complexity"
METRICS = Source(SourceKind.METRICS)

_ENDING = re.compile(r"(Elo(Score|Low|High)|ComparisonCount|BradleyTerry|Estimate|Predicted)(Error|Unfamiliar)?\Z")


def study_property(study: str, name: str) -> Term:
    """`name` is the default study's property, such as eloScore. Another study has its own: :beautyEloScore."""
    if study == DEFAULT_STUDY:
        return f"<{ns.OL}{name}>"
    name = name.replace("complexity", "estimate")
    return f"<{ns.OWN}{study}{name[0].upper()}{name[1:]}>"


def source_of(kind: SourceKind, main_property: Term) -> Source:
    return Source(kind, main_property[1:-1].replace(ns.OL, "ol:").replace(ns.OWN, ":"))


def scores_source(study: str) -> Source:
    return source_of(SourceKind.SCORES, study_property(study, "eloScore"))


def estimate_source(study: str) -> Source:
    return source_of(SourceKind.PREDICTION, study_property(study, "complexity"))


def store(
    writer: Writer,
    source: Source,
    methods: Mapping[Term, str],
    rows: Iterable[tuple[int, Sequence[float | None]]],
    *,
    complete: bool = True,
) -> list[str]:
    """Give each image a value, or None, for each property in `methods`. Gives notes for the user."""
    defined = {(writer.intern(s), writer.intern(p)): (writer.intern(o),) for s, p, o in definitions(methods)}
    predicates = list(map(writer.intern, methods))

    def as_ids(batch: list[tuple[int, Sequence[float | None]]]) -> Said:
        literals = {
            (image, predicate): terms.from_python(number)
            for image, row in batch
            for predicate, number in zip(predicates, row, strict=True)
            if number is not None
        }
        id_of = writer.intern_all(literals.values())
        return {key: (id_of[term],) for key, term in literals.items()}

    parts = chain([defined], map(as_ids, batched(rows)))
    if overruled := writer.state_parts(source, ((part, {}) for part in parts), complete=complete).overruled:
        undo = f"`remove --source {source.shown}` brings them back"
        return [f"This takes the place of {counted(overruled, 'value')} from your files; {undo}."]
    return []


def definitions(methods: Mapping[Term, str]) -> Iterable[Triple]:
    for prop, method in methods.items():
        yield prop, ns.METHOD, terms.text(method)
        if prop.startswith(ns.OWN, 1):
            yield from ((prop, ns.TYPE, ns.DATATYPE_PROPERTY), (prop, ns.SUBPROPERTY_OF, ns.MEASUREMENT))
            if label := _label(prop[len(ns.OWN) + 1 : -1]):
                yield prop, ns.LABEL, terms.text(label)


def _label(name: str) -> str | None:
    """Such as "search effort Elo score", for search_effortEloScore."""
    if not (ending := _ENDING.search(name)):
        return None
    words = re.sub("(?=[A-Z])", " ", ending[0]).lower().replace("elo", "Elo").replace("bradley terry", "Bradley-Terry")
    return name[: ending.start()].replace("_", " ") + words


def outdated(reader: Reader) -> list[str]:
    """What was computed once and is now withdrawn or incomplete, each with the command that mends it."""
    lines = []
    if reader.setting("metrics") and (count := len(reader.unmeasured_images())):
        lines.append(f"No metrics are known for {counted(count, 'new or changed image')}. Run `ontolens measure`.")
    elif reader.setting("metrics"):
        from ontolens.measuring.stored import lacking_plugged

        lines += lacking_plugged(reader)
    scored = reader.setting("scored", {})
    for study in studies(reader):
        source, stamp = scores_source(study), Ballots(reader, study).stamp()
        if stamp[0] and (scored.get(study, {}).get("stamp") != stamp or not reader.is_in_force(source)):
            lines.append(f"{source.name} is behind the judgments. Run `{command('rate', study=study)}`.")
    in_force = predictions_in_force(reader)
    for name, made in reader.setting("predictions", {}).items():
        again = f"Run `{command('predict', **made['options'])}`."
        if name not in in_force:
            lines.append(f"{name} is withdrawn, since what it was learned from has changed. {again}")
        elif count := reader.image_count() - reader.count_with(made["properties"][0]):
            lines.append(f"No {name} is known for {counted(count, 'new or changed image')}. {again}")
    if (distance := learned(reader)) and not distance.digest:
        lines.append(
            "The learned distance is withdrawn, since its annotations are gone, and search uses the plain one."
            " Run `ontolens learn` again, or with --undo."
        )
    return lines


def predictions_in_force(reader: Reader) -> list[str]:
    return [
        name for name in reader.setting("predictions", {}) if reader.is_in_force(Source(SourceKind.PREDICTION, name))
    ]


def command(name: str, **options: str | None) -> str:
    given = {
        option: value for option, value in options.items() if value and (option, value) != ("study", DEFAULT_STUDY)
    }
    flags = (word for option, value in given.items() for word in (f"--{option.rstrip('_')}", value))
    return shlex.join(["ontolens", name, *flags])
