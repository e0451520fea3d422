"""Deciding which property each column of a table fills. What the user maps is remembered for later tables."""

from dataclasses import dataclass

from ontolens.annotating.definitions import Definitions
from ontolens.annotating.options import TableOptions
from ontolens.errors import OntolensError
from ontolens.python_values import python_values
from ontolens.storage.writer import Writer
from ontolens.tables.reading import Table
from ontology.lexicon import fold
from ontology.namespaces import SET_BY_ADD
from ontology.terms import Term


@dataclass(frozen=True)
class ColumnMap:
    properties: dict[int, Term]
    hierarchies: dict[Term, list[int | Term]]
    """For a property, the columns that build its terms, broadest first. In place of a column that
    this table lacks stands its property, whose stored values fill the gap."""
    text: set[int]
    skipped: dict[int, str]
    """With the reason."""


def map_columns(writer: Writer, definitions: Definitions, table: Table, key: int, options: TableOptions) -> ColumnMap:
    lexicon = definitions.lexicon
    nested: dict[Term, list[str]] = writer.setting("hierarchies", {})
    mapped = set()
    for columns, target in options.get("map", {}).items():
        headers = [columns] if table.columns_headed(columns) else [each.strip() for each in columns.split(",")]
        folded = [fold(table.header[table.column(each)]) for each in headers]
        prop = definitions.property_for(target, mapped=True)
        if prop in SET_BY_ADD:
            raise OntolensError(
                f"--map cannot fill {lexicon.compact(prop)}: only `add` sets it. See --key and --pixel-size."
            )
        nested = {each: chain for each, chain in nested.items() if each != prop or not set(folded) & set(chain)}
        if len(folded) == 1:
            lexicon.aliases[folded[0]] = prop
            mapped.add(folded[0])
        elif lexicon.takes_terms(prop):
            nested[prop] = folded
            lexicon.aliases = {
                header: each for header, each in lexicon.aliases.items() if header not in folded or each != prop
            }
        else:
            raise OntolensError(
                f"--map {columns}={target}: several columns build a hierarchy, which {target} cannot hold."
            )
    text = {
        *writer.setting("text_columns", []),
        *(fold(table.header[table.column(each)]) for each in map(str, python_values(options.get("text")))),
    }
    for name, value in (("aliases", lexicon.aliases), ("hierarchies", nested), ("text_columns", sorted(text))):
        writer.set_setting(name, value)

    result = ColumnMap({}, {}, set(), {})
    for prop, chain in nested.items():
        if any(table.columns_headed(each) for each in chain):
            levels = (
                table.column(each) if table.columns_headed(each) else lexicon.column_property(each) for each in chain
            )
            result.hierarchies[prop] = [level for level in levels if level is not None]
    for column, header in enumerate(table.header):
        if header != (first := table.header[table.column(header)]):
            raise OntolensError(f"{table.name}: the headers {first!r} and {header!r} count as the same. Rename one.")
        if column == key and fold(header) not in lexicon.aliases:
            continue
        if not any(table.cells(column)):
            if header:
                result.skipped[column] = "skipped: empty"
        elif not header:
            result.skipped[column] = "skipped: no header"
        elif (
            fold(header) not in mapped
            and header.startswith(("ol:", ":"))
            and lexicon.is_computed(lexicon.expand(header) or "")
        ):
            result.skipped[column] = "skipped: ontolens sets it"
        else:
            result.properties[column] = definitions.property_for(header)
            if fold(header) in text:
                result.text.add(column)
    return result
