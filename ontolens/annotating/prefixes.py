"""Keeping an imported file's prefixes, so that its terms can be written short."""

import re
from collections.abc import Mapping
from pathlib import Path

from ontolens.storage.writer import Writer
from ontology import namespaces as ns
from ontology.terms import is_valid_iri

_OURS = "urn:ontolens:"
_W3C = ("http://www.w3.org/", "https://www.w3.org/")
_USABLE = re.compile(r"(?!xml)[a-z][\w-]*", re.ASCII | re.IGNORECASE)


def _is_usable(name: str, namespace: str) -> bool:
    return bool(_USABLE.fullmatch(name)) and is_valid_iri(namespace) and not namespace.startswith(_OURS)


def keep_prefixes(writer: Writer, declared: Mapping[str, str]) -> list[str]:
    """A name that is taken gets a number. Gives notes for the user."""
    kept, notes = writer.setting("prefixes", {}), []
    for name, namespace in declared.items():
        known = ns.PREFIXES | kept
        if _is_usable(name, namespace) and not (name in known and namespace in known.values()):
            free = _free(name, known)
            kept[free] = namespace
            if free != name:
                notes.append(f"{name}: already stands for <{known[name]}>, so write {free}: for <{namespace}>.")
    if kept:
        writer.set_setting("prefixes", kept)
    return notes


def keep_default_namespace(writer: Writer, path: Path, namespace: str) -> list[str]:
    """What a file calls `:` gets a prefix after the file's name, unless it has one. Gives notes for the user."""
    if namespace.startswith((_OURS, *_W3C)) or not is_valid_iri(namespace):
        return []
    writer.set_setting(
        "default_namespaces", list(dict.fromkeys([*writer.setting("default_namespaces", []), namespace]))
    )
    known = ns.PREFIXES | writer.setting("prefixes", {})
    name = next((each for each, iri in known.items() if iri == namespace), None)
    if name is None:
        stem = re.sub(r"[^a-z0-9]+", "_", path.stem.lower()).strip("_")
        name = _free(stem if _USABLE.fullmatch(stem) else f"ns{stem}", known)
        keep_prefixes(writer, {name: namespace})
    return [f"The file's own terms, in <{namespace}>, have the prefix {name}:."]


def _free(name: str, known: Mapping[str, str]) -> str:
    return next(each for each in (name, *(f"{name}{n}" for n in range(2, len(known) + 3))) if each not in known)
