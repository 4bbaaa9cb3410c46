"""Questions about spans as Label Studio tasks. A task shows a sentence, and any suggestion."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

from ...annotation.questions import Answer, Found, Question
from ...errors import InputError, quote
from ...overwriting import FileKind, head
from ..json_records import QUESTION, expect

_OPEN = "?"  # the label of a suggestion that a person has yet to label
_NOTHING = "These words are in no span"
_OF_ONE = "Correct its label or edges and submit, or delete it for no."
_OF_ALL = "Mark every one and submit. Unmarked words count as outside."
_CONFIG = """<View>
  <Header value="$question"/>
  <Header size="5" value="$instruction"/>
  <Labels name="label" toName="text">
{labels}
  </Labels>
  <Text name="text" value="$text"/>
{choices}</View>
"""
_CHOICES = f"""  <Choices name="verdict" toName="text">
    <Choice value="{_NOTHING}"/>
  </Choices>
"""

LABELLING_CONFIG = FileKind("our labelling config", lambda path: b'"$question"' in head(path))


def question_task(question: Question, record: dict[str, Any]) -> dict[str, Any]:
    """`record`: the question's JSON line."""
    left, word = record["left"], record["word"]
    value = {"start": len(left), "end": len(left) + len(word), "text": word}
    region = {"from_name": "label", "to_name": "text", "type": "labels"}
    wording = record.get("question") or question.wording(record["text"])
    data = {"text": left + word + record["right"], "question": wording}
    suggestion = {**region, "value": {**value, "labels": [_suggested(question)]}}
    if question.traits.is_whole:
        return {"data": {**data, "instruction": _OF_ALL, QUESTION: record}}
    return {
        "data": {**data, "instruction": _OF_ONE, QUESTION: record},
        "predictions": [{"model_version": QUESTION, "result": [suggestion]}],
    }


def labelling_config(questions: Iterable[Question]) -> str:
    questions = list(questions)
    suggested = {_suggested(question) for question in questions if not question.traits.is_whole}
    labels = sorted(suggested.union(*(question.labels for question in questions)))
    return _CONFIG.format(
        labels="\n".join(f"    <Label value={quoteattr(label)}/>" for label in labels),
        choices="" if all(q.kind == "word" for q in questions) else _CHOICES,
    )


def task_answers(question: Question, record: dict[str, Any], result: list) -> Iterator[Answer]:
    """Every span that was drawn counts. Bare text stays unknown, unless it was all asked for."""
    left, right = (expect(record.get(side), str, side) for side in ("left", "right"))
    first = question.start - len(left)
    shown, asked = record["text"][first : question.end + len(right)], question.position[1:3]
    values = [expect(expect(item, dict, "result").get("value"), dict, "value") for item in result]
    nothing = any(_NOTHING in expect(v.get("choices", []), list, "choices") for v in values)
    touched, found = False, []
    for value in (value for value in values if "start" in value):
        start, end = (first + offset for offset in _offsets(value, shown))
        touched |= start < question.end and question.start < end
        named = [expect(n, str, "a label") for n in expect(value.get("labels", []), list, "labels")]
        labels = tuple(label for label in named if label != _OPEN and question.takes_labels)
        if question.traits.is_whole:
            found.append(Found(start, end, labels))
        elif (start, end) != asked or not (nothing or named == [_OPEN]):  # not the suggestion left
            yield Answer(labels=labels, spans=((start, end),))
    if question.traits.is_whole:
        yield Answer(found=tuple(found))
    elif nothing or not touched:
        yield Answer("none" if nothing else "no")


def _suggested(question: Question) -> str:
    return question.proposal or (_OPEN if question.takes_labels else question.kind.upper())


def _offsets(value: dict[str, Any], shown: str) -> tuple[int, int]:
    """Some releases count UTF-16 units. The region's text tells which."""
    start, end = (expect(value.get(key), int, key) for key in ("start", "end"))
    units = shown.encode("utf-16-le")
    as_units = [len(units[: 2 * k].decode("utf-16-le", "ignore")) for k in (start, end)]
    text = str(value.get("text", shown[start:end])).replace("\\n", "\n")
    for first, last in ((start, end), as_units):
        words = shown[first:last]
        if 0 <= first < last <= len(shown) and words.strip() and words.split() == text.split():
            first += len(words) - len(words.lstrip())
            return first, first + len(words.strip())
    raise InputError(
        f"The span {quote(text)} is not at {start}-{end} of its task's text. Draw it again."
    )
