"""An export's judgments: reading them, and storing those that the collection lacks."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from complexity.judgments import OUTCOMES
from ontolens.rating.options import is_study_name
from ontolens.restoring.nodes import Nodes
from ontolens.storage.judgments import Ballots, Place, State, Vote, all_judgments
from ontolens.storage.records import ImageRecord
from ontolens.storage.writer import Writer
from ontology.terms import Term


class _Judgment(NamedTuple):
    number: int
    state: State
    corrected_by: int | None
    left: Term
    right: Term
    vote: Vote
    """With its images not yet numbered."""


class Judgments:
    def __init__(self, nodes: Nodes, images: Mapping[Term, ImageRecord], stored: Callable[[str], str]) -> None:
        numbers = {node: nodes.whole(node, "number") for node in nodes.of_kind("Judgment")}
        if len(set(numbers.values())) < len(numbers):
            raise nodes.fault("two judgments have the same olx:number")
        self._by_study: dict[str, list[_Judgment]] = defaultdict(list)
        named = {node: (node, image.name) for node, image in images.items()}
        for node in sorted(numbers, key=numbers.__getitem__):
            self._by_study[nodes.value(node, "study", is_study_name)].append(_read(nodes, node, numbers, named))
        known = {study: {each.number for each in judgments} for study, judgments in self._by_study.items()}
        self._sheets: dict[str, list[tuple[Place, list[int]]]] = defaultdict(list)
        for node in sorted(nodes.of_kind("Sheet"), key=lambda each: nodes.whole(each, "number")):
            study, held = nodes.value(node, "study", is_study_name), nodes.json(node)
            if not isinstance(held, list) or not all(type(n) is int and n in known.get(study, ()) for n in held):
                raise nodes.fault(f"{node} holds judgments that are not described")
            place = Place(stored(nodes.text(node, "name")), nodes.text(node, "sheet", default=""))
            self._sheets[study].append((place, held))

    def store(self, writer: Writer, image_id: Callable[[Term], int]) -> dict[str, int]:
        """Gives how many judgments that count were added to each study."""
        return {study: self._store_study(writer, study, image_id) for study in self._by_study}

    def _store_study(self, writer: Writer, study: str, image_id: Callable[[Term], int]) -> int:
        ballots, judgments = Ballots(writer, study), self._by_study[study]
        here = {number: vote for number, its_study, _, _, vote in all_judgments(writer) if its_study == study}
        by_token = {vote.token: number for number, vote in here.items()}
        ids = {each.number: by_token[each.vote.token] for each in judgments if each.vote.token in by_token}
        by_row, matched = defaultdict(list), set(ids.values())
        for number, vote in here.items():
            if vote.origin and number not in matched:
                by_row[_row(vote)].append(number)
        fresh = []
        for each in (each for each in judgments if each.number not in ids):
            vote = each.vote._replace(left_image=image_id(each.left), right_image=image_id(each.right))
            if twins := by_row.get(_row(vote)):  # Both collections read the same file.
                ids[each.number] = twins.pop(0)
            else:
                fresh.append(each._replace(vote=vote))
        if not fresh:
            return 0
        added = dict(zip((each.number for each in fresh), ballots.add([each.vote for each in fresh]), strict=True))
        ids |= added
        for state in (State.CORRECTED, State.WITHDRAWN):
            ballots.set_aside((ids[each.number] for each in fresh if each.state == state), state)
        ballots.correct(
            (ids[each.corrected_by], ids[each.number])
            for each in judgments
            if each.corrected_by in ids and not added.keys().isdisjoint((each.number, each.corrected_by))
        )
        earlier = ballots.imports()
        for place, held in self._sheets[study]:
            if not added.keys().isdisjoint(held):
                own = [ids[number] for number in held]
                ballots.drop_imports(
                    each for each in earlier if each.place == place and set(each.judgments) <= set(own)
                )
                ballots.add_import(place, own)
        return sum(each.state == State.COUNTED for each in fresh)


def _row(vote: Vote) -> tuple[object, ...]:
    return *vote.ballot, vote.time, vote.origin.replace("\\", "/").rpartition("/")[2]


def _read(nodes: Nodes, node: Term, numbers: Mapping[Term, int], named: Mapping[Term, tuple[Term, str]]) -> _Judgment:
    (left, left_name), (right, right_name) = nodes.link(node, "left", named), nodes.link(node, "right", named)
    vote = Vote(
        0,
        0,
        rater=nodes.text(node, "rater", "(?s:.*)", ""),
        left_name=nodes.text(node, "leftName", default=left_name),
        right_name=nodes.text(node, "rightName", default=right_name),
        outcome=OUTCOMES[nodes.text(node, "outcome", "|".join(OUTCOMES))],
        drawn=nodes.text(node, "drawn", "random|chosen"),
        simulated=nodes.value(node, "simulated", lambda value: isinstance(value, bool)),
        time=nodes.text(node, "time", default=""),
        token=nodes.text(node, "token", "[^\0]+"),
        origin=nodes.text(node, "origin", default=""),
    )
    corrected_by = nodes.link(node, "correctedBy", numbers) if nodes.optional(node, "correctedBy") else None
    return _Judgment(numbers[node], State(nodes.text(node, "state", "|".join(State))), corrected_by, left, right, vote)
