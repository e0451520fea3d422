"""Which study a file's judgments belong to."""

from collections.abc import Sequence

from ontolens.computed import DEFAULT_STUDY
from ontolens.errors import OntolensError, listed
from ontolens.rating.files.reading import Sheet
from ontolens.rating.options import study_name
from ontology.lexicon import fold


def chosen_study(sheets: Sequence[Sheet], study: str | None) -> str:
    """An export goes back to the study that it came from, unless the user names another."""
    if study is not None:
        return study_name(study)
    named = {study_name(each.question) if "id" in each.layout and each.question else DEFAULT_STUDY for each in sheets}
    if len(named) > 1:
        raise OntolensError(f"The files are of several studies: {listed(sorted(named))}. Import them one at a time.")
    return named.pop() if named else DEFAULT_STUDY


def checked_questions(sheets: Sequence[Sheet], study: str, asked: list[str], is_named: bool) -> list[str]:
    """A study has one question, so another joins it only if the user names the study.

    `asked` are the wordings that it has so far, with "" for judgments that gave none. Gives those that it has now.
    """
    asked = list(asked)
    for sheet in sheets:
        question = fold(sheet.question)
        if question and question not in (*asked, fold(study)):
            if asked and not is_named:
                raise OntolensError(
                    f"{sheet.table.name} asks {sheet.question!r}, and the study {study} already has other judgments."
                    f" Give --study {study} to pool them, or another name to keep them apart."
                )
            sheet.notes.append(f"The question {sheet.question!r} goes into the study {study}. See --study.")
        asked += [question] * (question not in asked)
    return asked
