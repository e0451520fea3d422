"""Bringing an RDF export into a collection."""

from ontolens.annotating.report import AnnotateReport
from ontolens.computed import METRICS, scores_source
from ontolens.errors import counted, listed
from ontolens.learning.fitting import fit_and_store
from ontolens.measuring.stored import plugged_methods
from ontolens.restoring.export_file import ExportFile
from ontolens.restoring.images import Images
from ontolens.restoring.replay import Replay
from ontolens.restoring.settings import take_settings
from ontolens.storage.judgments import studies
from ontolens.storage.learned import learned
from ontolens.storage.records import GIVEN_VECTORS, Source, SourceKind
from ontolens.storage.writer import Writer
from ontology import vocabulary
from ontology.namespaces import METHOD
from ontology.terms import Term, Triple, is_image, lexical


class Restoration:
    def __init__(self, writer: Writer, export: ExportFile) -> None:
        self._writer, self._export = writer, export
        self._replay, self._images = Replay(writer, export.statements), Images(writer, export)
        self._studies_before = studies(writer)

    def _term_id(self, term: Term) -> int:
        if is_image(term):
            return self._images.id_of(term)
        if term[0] == "_":  # Another export may have been read from the same place.
            term = f"_:r{self._export.statements.latest.token}{term[2:]}"
        return self._writer.intern(term)

    def run(self) -> AnnotateReport:
        writer, export, replay = self._writer, self._export, self._replay
        report = AnnotateReport(str(export.path), len(self._images))
        if replay.is_stranger:
            report.notes += self._images.adopt()
        added = export.judgments.store(writer, self._images.id_of)
        if marks := export.marks.store(writer, self._images.id_of):
            report.notes.append(f"Added {counted(marks, 'mark')}.")
        if replay.is_news:
            report.notes += take_settings(writer, export, self._images) + self._descriptor_notes()
        writer.withdraw_stale()
        self._restore_sources(report)
        scored = writer.setting("scored", {})
        if pooled := [study for study in self._studies_before if added.get(study) and study in scored]:
            from ontolens.rating.rate import rate_again  # Slow to import.

            rate_again(writer, pooled)
        if replay.is_news and "learned" in export.settings and not learned(writer):
            fit_and_store(writer, export.settings["learned"]["by"])
            report.notes.append("Learned the distance again.")
        replay.record_revisions()
        outcome = replay.outcome
        report.added, report.withdrawn, report.overruled = outcome.added, outcome.withdrawn, outcome.overruled
        report.judgments = sum(added.values())
        return report

    def unclaimed(self) -> list[Triple]:
        """What the file says for itself, of the collection's images."""
        triples = [each for each in self._export.statements.unclaimed if each not in vocabulary.triples()]
        ids = {term: self._images.id_of(term) for triple in triples for term in triple if term in self._export.images}
        blanks = {term: self._term_id(term) for triple in triples for term in triple if term[0] == "_"}
        text = self._writer.texts((ids := ids | blanks).values())
        return [(text[ids[s]] if s in ids else s, p, text[ids[o]] if o in ids else o) for s, p, o in triples]

    def _restore_sources(self, report: AnnotateReport) -> None:
        writer, inputs = self._writer, self._export.statements.inputs
        altered = self._images.altered() if self._replay.sources else set()
        wanted = {source for source in self._replay.sources if self._holds_here(source, bool(altered))}
        left_out = dict.fromkeys(wanted, frozenset[Term]())
        for source in wanted:
            if source.kind in (SourceKind.METRICS, SourceKind.SUGGESTIONS):
                taken = {image for prop in self._properties(source) for image in writer.asserted(prop)}
                overtaken = (
                    n for n in self._export.images if taken and n in self._images and self._term_id(n) in taken
                )
                left_out[source] = frozenset([*altered, *overtaken])
        self._replay.run(lambda source, subject: source in wanted and subject not in left_out[source], self._term_id)
        writer.withdraw_stale()  # So that what has just been stored does not count as a change to these inputs.
        for source in wanted:
            ids = [self._term_id(term) for term in inputs[source] if term not in left_out[source]]
            if source == METRICS:
                writer.record_measured(ids)
            elif ids:
                writer.record_inputs(source, ids)
        if passed_over := sorted(source.shown for source in self._replay.sources - wanted):
            report.notes.append(
                f"Passed over {counted(len(passed_over), 'source')} that this collection has for itself, or that"
                f" would be stale in it: {listed(passed_over)}."
            )

    def _properties(self, source: Source) -> list[Term]:
        return [term for term in self._export.statements.inputs[source] if not is_image(term)]

    def _holds_here(self, source: Source, has_altered_images: bool) -> bool:
        writer, settings = self._writer, self._export.settings
        if source.kind in (SourceKind.TABLE, SourceKind.RDF):
            return not self._replay.is_native(source)
        if source.kind == SourceKind.METRICS:
            is_alike = "metrics" in settings and writer.setting("metrics") == settings["metrics"]
            return source == METRICS and is_alike and not self._has_other_plugin_versions()
        if source.kind == SourceKind.SCORES:
            return source not in map(scores_source, self._studies_before)
        if source.kind == SourceKind.PREDICTION:
            is_alike = all(writer.setting(key) == settings.get(key) for key in ("descriptor", "ground_resolution"))
            has_own_examples = self._studies_before or any(map(writer.count_with, self._properties(source)))
            return is_alike and not has_altered_images and not has_own_examples
        return True

    def _has_other_plugin_versions(self) -> bool:
        statements, own = self._export.statements, plugged_methods(self._writer)
        links = (link for (_, source), some in statements.links.items() if source == METRICS for link in some)
        said = ((link.subject, statements.said(link).get(METHOD, ())) for link in links if link.subject in own)
        return any(lexical(method) != own[prop] for prop, methods in said for method in methods)

    def _descriptor_notes(self) -> list[str]:
        here = self._writer.setting("descriptor", {}).get("name")
        there = self._export.settings.get("descriptor", {}).get("name", here)
        if here == there or GIVEN_VECTORS in (here, there):
            return []
        return [f"The export's descriptor is {there}, and this collection's is {here}. See `add --descriptor`."]
