"""What the forms of the Reports pages offer: the collection's own properties, and a first choice among them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ontolens.summary import Holdings, PropertySummary
from ontology.lexicon import fold

_CLASSES = ("ol:shapeClass", "ol:bottomType", "ol:taxon")
_VIEW = "ol:view"
_GROUP = re.compile(r"(specimen|transect)[ _]?(id|no|number)?$", re.IGNORECASE)
_CLASS = re.compile(r"species|class|category|label", re.IGNORECASE)
_KNOWN_BEFOREHAND = (_VIEW, "ol:site", "ol:bodyPart")
_MOST_NUMBERED_CLASSES = 30


class Choice(NamedTuple):
    name: str
    hint: str
    is_chosen: bool


class Properties:
    """Those that sort the images into classes or groups: not a measurement, nor a name for each image."""

    def __init__(self, summary: Holdings) -> None:
        self._all = summary.properties
        self.groups = [each for each in self._all if 1 < each.distinct < each.images and _is_nominal(each)]
        self.classes = [each for each in self.groups if not each.range or each.distinct <= _MOST_NUMBERED_CLASSES]

    def first_choice(self) -> dict[str, list[str]]:
        """As in the haptoral bar study, a class is of one view, and Model 2 knows the view."""
        names = {each.term: each.name for each in self.classes}
        usual = [names[term] for term in _CLASSES if term in names]
        known = [names[term] for term in _KNOWN_BEFOREHAND if term in names]
        likeliest = sorted(self.classes, key=_unlikeliness)
        relevant = [*usual, *(each.name for each in likeliest if each.name not in known), *known][:1]
        filter_by = [name for name in known if name not in relevant][:1]
        relevant += [name for name in filter_by if name == names.get(_VIEW)]
        group = [each.name for each in self.groups if _GROUP.search(each.name) and each.name not in relevant]
        return {"relevant": relevant, "filter_by": filter_by, "group": group[:1]}

    def choices(self, offered: Sequence[PropertySummary], chosen: Sequence[str]) -> list[Choice]:
        """An address may name others, in any spelling that the command line takes. Those are offered too."""
        names = {fold(spelling): each.name for each in self._all for spelling in (each.term, each.name)}
        parts = (part for text in chosen for part in ([text] if fold(text) in names else text.split(",")))
        wanted = [names.get(fold(part), part.strip()) for part in parts if part.strip()]
        hints = {each.name: _hint(each) for each in offered}
        return [Choice(name, hints.get(name, ""), name in wanted) for name in dict.fromkeys([*hints, *wanted])]


def _unlikeliness(prop: PropertySummary) -> tuple[bool, bool, int, int]:
    """Of being the class: by its name, then words before numbers, then the most widely known and the coarsest."""
    return not _CLASS.fullmatch(prop.name), prop.range is not None, -prop.images, prop.distinct


def _is_nominal(prop: PropertySummary) -> bool:
    if prop.name.startswith(("ol:", ":")):  # So are those headed that ontolens computes.
        return False
    if prop.range is None:
        return min(prop.values.values()) < prop.images  # Else all have one value, and the rest are inferred from it.
    return all(map(float.is_integer, prop.range))


def _hint(prop: PropertySummary) -> str:
    examples = ", ".join(list(prop.values)[:3])
    return f"{prop.distinct:,} values" + f", such as {examples}" * bool(examples)
