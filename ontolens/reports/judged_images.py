"""The parts of the complexity report that set the scores beside the images."""

import math
from collections import defaultdict

import numpy as np

from complexity.correlation import pearson, spearman
from complexity.metrics.scene import CHIP_METRES
from complexity.sweep import SWEPT, Sweep, fit_sweep
from ontolens.adding.identity import has_changed
from ontolens.cache.view import View
from ontolens.errors import counted, listed
from ontolens.grouping import group_numbers
from ontolens.images.thumbnails import Thumbnails
from ontolens.measuring.computing import compute, of_scene, with_gaps
from ontolens.measuring.measure import size_notes, stored_metrics
from ontolens.measuring.plugged import plugged_values
from ontolens.rating.ratings import Ratings
from ontolens.reports import plots
from ontolens.reports.page import Section, Table
from ontolens.storage.records import short_name
from ontolens.tables.reading import as_cell
from ontology import namespaces as ns
from ontology.terms import Term

_CHIPS = 6
_MOST_BOXES = 24
_MOST_SWEPT = 1000


class JudgedImages:
    def __init__(self, view: View, ratings: Ratings, by: Term | None) -> None:
        self._view, reader = view, view.reader
        elo = {each.name: each.elo for each in ratings.scores if each.elo is not None}
        is_elo = 2 * len(elo) >= len(ratings.scores)  # Chosen pairs leave images without one.
        self._label = "Elo score" if is_elo else "Bradley-Terry score"
        scores = elo if is_elo else {each.name: each.bradley_terry for each in ratings.scores}
        self._images = reader.by_content(list(filter(None, map(reader.image_named, scores))))
        self._scores = {image.id: scores[image.name] for image in self._images}
        self._annotations = reader.annotations(self._scores)
        self._by = by or next((each for each in (ns.SITE, ns.BOTTOM_TYPE) if self._has(each)), None)
        self._files = [image for image in self._images if image.path]
        self.is_simulated = any(
            True in map(view.lexicon.plain, each.get(ns.SIMULATED, ())) for each in self._annotations.values()
        )
        self.notes: list[str] = []
        if changed := [each.name for each in self._files if has_changed(reader.root, each)]:
            self.notes.append(f"Files have changed since they were added: {listed(changed)}. Run `ontolens add`.")

    def _has(self, prop: Term) -> bool:
        return any(prop in each for each in self._annotations.values())

    def _values(self, image: int) -> list[str]:
        return sorted(
            as_cell(self._view.lexicon.plain(each)) for each in self._annotations[image].get(self._by or "", ())
        )

    def _name(self, metric: str) -> str:
        label = metric[1:] if metric[0] == ":" else self._view.lexicon.label(f"<{ns.OL}{metric}>")
        return label[0].upper() + label[1:]

    def samples(self) -> Section | None:
        thumbnails, left, tiles = Thumbnails(self._view), list(self._files), []
        scores = self._scores.values()
        for wanted in np.linspace(max(scores, default=0), min(scores, default=0), min(_CHIPS, len(left))):
            image = left.pop(int(np.argmin([abs(self._scores[each.id] - wanted) for each in left])))
            if picture := thumbnails.of_image(image):
                title = ", ".join([*self._values(image.id)[:1], f"R = {self._scores[image.id]:.0f}"])
                tiles.append((self._scores[image.id], (picture, title, short_name(image.name))))
        if not tiles:
            return None
        tiles.sort(key=lambda each: -each[0])
        text = f"R is the {self._label}. All images are stretched for display by one rule."
        return Section("Images across the range", text, ("samples", plots.chips([tile for _, tile in tiles])))

    def boxes(self) -> Section:
        if self._by is None or not self._has(self._by):
            by = self._view.lexicon.label(self._by or ns.SITE)
            return Section(f"Scores by {by}", f"No judged image has a {by}. Another property can group the scores.")
        groups, by = defaultdict(list), self._view.lexicon.label(self._by)
        for image, score in self._scores.items():
            for value in self._values(image):
                groups[value].append(score)
        names = sorted(groups, key=lambda each: (len(each) if each.isdecimal() else math.inf, each))
        commonest = set(sorted(names, key=lambda each: -len(groups[each]))[:_MOST_BOXES])
        shown = {name: np.array(groups[name]) for name in names if name in commonest}
        text = "A box spans the middle half of the scores, and its whiskers reach up to 1.5 times as far again."
        text += f" These are the {len(shown)} commonest values of {len(names):,}." * (len(shown) < len(names))
        header = [by, "images", "lowest", "lower_quartile", "median", "upper_quartile", "highest"]
        rows = [
            [name, len(groups[name]), *np.percentile(groups[name], [0, 25, 50, 75, 100]).tolist()] for name in names
        ]
        table = Table("groups", header, rows, dict.fromkeys(header, ".0f"), is_folded=True)
        return Section(f"Scores by {by}", text, ("groups", plots.boxes(shown, by, self._label)), [table])

    def metrics(self) -> Section | None:
        chosen = stored_metrics(self._view.reader)
        found, faults = compute(of_scene(chosen), self._files, self._view.reader.root, self._view.cache)
        if faults:
            self.notes.append(f"The metrics leave out {counted(len(faults), 'image')}: {listed(faults, ' ', most=3)}")
        self._files = [image for image in self._files if image.id in found]
        self.notes += size_notes(self._files, chosen)
        methods = chosen.methods()
        for metric, method, own in plugged_values(self._view.reader, self._files, self._view.cache):
            methods[metric] = method
            found = {image.id: np.append(found[image.id], each) for image, each in zip(self._files, own, strict=True)}
        scores, panels, fits = np.array([self._scores[image] for image in found]), {}, []
        for (metric, method), values in zip(methods.items(), np.transpose(list(found.values())), strict=False):
            x, y = scores[np.isfinite(values)], values[np.isfinite(values)]
            if (r := pearson(x, y)) is not None:
                panels[self._name(metric)] = (x, y, r * r)
                fits.append([self._name(metric), r * r, spearman(x, y), len(x), method])
        if not panels:
            return None
        rows = [
            [image.name, self._scores[image.id], *with_gaps(found[image.id])]
            for image in sorted(self._files, key=lambda each: -self._scores[each.id])
        ]
        formats = dict.fromkeys(methods, ".4g") | {"score": ".0f"}
        return Section(
            "Metrics against the score",
            f"Each metric is regressed on the {self._label}, with its parameters fixed beforehand.",
            ("metrics", plots.regressions(panels, self._label)),
            [
                Table("metric-fits", ["metric", "r_squared", "spearman", "images", "method"], fits),
                Table("metrics", ["name", "score", *methods], rows, formats, is_folded=True),
            ],
        )

    def sweep(self) -> Section | None:
        sweep, reader = Sweep(), self._view.reader
        found = compute(of_scene(sweep), self._files[:_MOST_SWEPT], reader.root, self._view.cache).values
        if not (images := [image for image in self._files if image.id in found]):
            return None
        values = np.reshape([found[image.id] for image in images], (len(images), len(SWEPT), -1))
        scores = np.array([self._scores[image.id] for image in images])
        groups, neighbours = group_numbers(reader, self._view.cache, images)
        if len(neighbours):  # Overlaps join many chips, so none is held out.
            groups[:] = 0
        fitted = {
            self._name(name): fit_sweep(sweep.sizes, values[:, n], scores, groups) for n, name in enumerate(SWEPT)
        }
        if not (fits := {name: fit for name, fit in fitted.items() if fit}):
            return None
        in_metres = any(image.pixel_size for image in images)
        unit, short, per_metre = (
            ("m", "m", 1.0) if in_metres else ("% of the shorter side", "percent", 100 / CHIP_METRES)
        )
        best = [[name, fit.best * per_metre, fit.cross_validated, fit.images] for name, fit in fits.items()]
        curve = [
            [name, size * per_metre, r]
            for name, fit in fits.items()
            for size, r in zip(fit.sizes, fit.r_squared, strict=True)
        ]
        formats = dict.fromkeys((f"best_width_{short}", f"width_{short}"), "g")
        return Section(
            "Kernel size",
            "The peak of a curve flatters, since it was picked on these images. The table's R² does not: in each of"
            " five folds, the width and the line come from the other four.",
            ("sweep", plots.sweeps(fits, unit, per_metre)),
            [
                Table(
                    "best-kernels",
                    ["metric", f"best_width_{short}", "cross_validated_r_squared", "images"],
                    best,
                    formats,
                ),
                Table("sweep", ["metric", f"width_{short}", "r_squared"], curve, formats, is_folded=True),
            ],
        )
