"""Taking over an export's settings. Where the collection has one of its own, that stays."""

from complexity import metrics
from ontolens.annotating.prefixes import keep_prefixes
from ontolens.restoring.export_file import ExportFile
from ontolens.restoring.images import Images
from ontolens.storage.judgments import Ballots
from ontolens.storage.writer import Writer


def take_settings(writer: Writer, export: ExportFile, images: Images) -> list[str]:
    """After the judgments. Gives notes for the user."""
    notes = []
    for key, value in export.settings.items():
        kind, own = key.partition(" ")[0], writer.setting(key)
        if kind == "scored":
            for study, made in value.items():
                stamp = Ballots(writer, study).stamp()
                value = value | {
                    study: {
                        "elo": made["elo"],
                        "min_consistency": made["min_consistency"],
                        "stamp": stamp if made["judgments"] == stamp[0] else [],
                    }
                }
        elif kind == "study" and "images" in value:
            present = (each for each in value["images"] if each in images or each in export.removed)
            value = value | {"images": sorted(map(images.id_of, present))}
        if kind == "prefixes":
            notes += keep_prefixes(writer, value)
        elif kind in ("aliases", "hierarchies", "scored", "predictions", "study"):
            writer.set_setting(key, value | (own or {}))
        elif kind in ("text_columns", "default_namespaces", "questions"):
            writer.set_setting(key, list(dict.fromkeys([*(own or []), *value])))
        elif kind == "metrics" and not own:
            writer.set_setting(key, value | {"version": metrics.VERSION})
    return notes
