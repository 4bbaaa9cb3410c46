"""The `ask` command: from a corpus to a file of questions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.marks import AS_LIKELY, AT_RANDOM, BY_DOUBT
from ...annotation.origin import META
from ...annotation.questions import Question
from ...errors import InputError, counted, quote
from ...files import read_text, write_text
from ...formats import blank_pipeline, corpus_pipeline, read_corpus
from ...formats.base import Notes
from ...formats.corpus import corpus_files
from ...formats.json_records import QUESTION
from ...formats.native.question_tasks import LABELLING_CONFIG, labelling_config, question_task
from ...formats.native.questions import question_line, question_record, with_marks_in_doubt
from ...formats.sheets import WORKBOOKS
from ...formats.terms.lists import Term, read_list, read_terms
from ...overwriting import FileKind, refuse_overwriting
from ...pipeline.components import partial_pipes
from ...pipeline.neighbours import load
from ...registry import DEFAULT_TASK
from ...stages import MarksByDoc
from ...tasks import TASKS, Task, get_task, task_to_annotate
from ..combining.combine import task_of, text_model
from ..combining.review import review_questions
from .knowledge import known
from .pool import Pool
from .warm_start import Start, warm_start

MAX_CHARACTERS = 500_000_000  # in a file of questions
_SUFFIXES = {"jsonl": ".jsonl", "label-studio": ".json"}
_ORDERS = {
    BY_DOUBT: "the most instructive first",
    AS_LIKELY: "the likeliest first",
    AT_RANDOM: "in random order (see --pipeline)",
}


@dataclass
class Asking:
    """The command's options."""

    corpus: Path
    output: Path
    count: int
    task: str | None
    start: Start
    terms: Path | None
    labels: Sequence[str]
    reading: float
    format: str
    lang: str
    encoding: str
    seed: int
    review: bool = False

    def run(self) -> list[str]:
        """Write the questions. Returns what to say."""
        if not 0 <= self.reading < np.inf:
            raise InputError(f"--reading is {self.reading}. Give 0 or more, such as 0.1.")
        self._check_output()
        if self.review:
            return self._review()
        nlp = load(self.start.pipeline) if self.start.pipeline else None
        task = self._task_of(nlp) if nlp else None
        docs = read_corpus(self.corpus, nlp or self._tokenizer())
        task = task or self._task(docs)
        for_studio = self.format == "label-studio"
        kinds = task.question_kinds.values() if self.terms else [s.question for s in task.stages]
        if for_studio and not any(kind.about_span for kind in kinds):
            raise InputError(
                "Label Studio tasks are about spans, and these questions are not. Leave out "
                "--format, or answer them with `spacy partial annotate`."
            )
        docs, marks = _distinct(task, docs)
        notes = Notes()
        terms = read_list(self.terms, self.encoding, notes, task.name) if self.terms else []
        labels = task.stages[-1].labels(chain.from_iterable(marks)).union(self.labels)
        listed = {label for term in terms for label in term.labels if task.finds_spans}
        warm = warm_start(self.start, nlp, task, docs, labels | listed, terms)
        offered = {*labels, *listed, *warm.labels}
        pool = Pool(task, docs, marks, warm.pipe, nlp, offered, (), for_studio, warm.guessers)
        for line in warm.said:
            notes.say(line)
        # To an encoder, the terms are examples of what to look for.
        questions, said = self._choose(pool, () if self.start.encoder else terms, notes)
        if for_studio:
            spans = [question for question in questions if question.about_span]
            if others := len(questions) - len(spans):
                said.append(f"Questions left out, since they are not about spans: {others:,}.")
            if not (questions := spans) or any(q.takes_labels and not q.labels for q in spans):
                raise InputError(
                    "Label Studio needs questions about spans, and their labels. Add --labels "
                    "A,B, or leave out --format."
                )
        self._write(questions, docs)
        order = _ORDERS[BY_DOUBT if warm.pipe else AS_LIKELY if warm.guessers else AT_RANDOM]
        if not warm.guessers and any(q.chosen == AS_LIKELY for q in questions):
            order = "the likeliest names first, by their spelling (see --pipeline and --encoder)"
        said.append(f"Wrote {self.output}: {counted(len(questions), 'question')}, {order}.")
        return said + self._next_steps(task, questions)

    def _review(self) -> list[str]:
        if self.start.pipeline or self.terms:
            raise InputError(
                "--review judges the corpus's marks by models that it fits itself. Leave out "
                "--pipeline and --terms, or first add their marks with fill or match."
            )
        docs = read_corpus(self.corpus, corpus_pipeline(self.lang))
        task = task_of(docs, self.task, str(self.corpus))
        # An answer is merged into the first document with its text.
        docs = list({doc.text: doc for doc in reversed(docs)}.values())[::-1]
        judge = text_model(task, self.lang, self.start.encoder)
        chosen = review_questions(
            task, docs, list(map(task.marks, docs)), judge, self.count, self.labels
        )
        if self.format == "label-studio":
            chosen = [(question, marks) for question, marks in chosen if question.about_span]
        if not chosen:
            raise InputError(
                f"{self.corpus} has no marks left to review in the format {self.format}."
            )
        questions = [question for question, _ in chosen]
        self._write(questions, docs, [marks for _, marks in chosen])
        wrote = f"Wrote {self.output}: {counted(len(questions), 'question')}"
        return [f"{wrote}, the likeliest mistakes first.", *self._next_steps(task, questions)]

    def _check_output(self) -> None:
        if not (suffix := _SUFFIXES.get(self.format)):
            raise InputError(f"Unknown format {quote(self.format)}. Give jsonl or label-studio.")
        if self.output.suffix.lower() != suffix:
            what = "JSON lines" if suffix == ".jsonl" else "Label Studio tasks"
            raise InputError(f"{self.output} would hold {what}. End the name in {suffix}.")
        terms = [self.terms] if self.terms and self.terms.is_file() else []
        inputs = [*terms, *corpus_files(self.corpus)]
        kind = FileKind("questions", _is_unanswered, "answers or other data")
        refuse_overwriting(inputs, self.output, kind)
        if self.format == "label-studio":
            refuse_overwriting(inputs, self.output.with_suffix(".xml"), LABELLING_CONFIG)

    def _tokenizer(self) -> Language:
        if get_task(self.task).retokenizes if self.task else self.terms:
            return corpus_pipeline(self.lang)
        return blank_pipeline(self.lang)

    def _task_of(self, nlp: Language) -> Task | None:
        """That of its component of ours. Any other pipeline leaves the task open."""
        tasks = {pipe.task.name: pipe.task for pipe in partial_pipes(nlp)}
        name = self.task or (
            next(iter(tasks)) if len(tasks) == 1 else self.terms and _word_task().name
        )
        if not name and tasks:
            raise InputError(
                f"{self.start.pipeline} has several tasks. Choose one with --task "
                f"{' or '.join(tasks)}."
            )
        return tasks.get(str(name))

    def _task(self, docs: Sequence[Doc]) -> Task:
        """A list alone means entities if it has labels, and otherwise segmentation. A warm start
        means entities.
        """
        marked = [
            task for task in TASKS.values() if not self.task and any(map(task.declared, docs))
        ]
        is_warm = self.start.encoder or (self.start.pipeline and not self.terms)
        if is_warm and not self.task and not marked:
            return TASKS[DEFAULT_TASK]
        if self.terms and not self.task:
            if not marked and self._has_labels(self.terms):
                return TASKS[DEFAULT_TASK]
            if not marked or _word_task() in marked:
                return _word_task()
        more = " Add --terms FILE to ask only about a list's occurrences."
        return task_to_annotate(self.task, docs, self.corpus, more)

    def _has_labels(self, path: Path) -> bool:
        """In a word list, what follows a tab is a reading or a tag. So there a header must say."""
        try:
            terms = read_terms(path, self.encoding, Notes())
            first = (
                read_text(path, self.encoding).lstrip()
                if path.suffix.lower() not in WORKBOOKS
                else ""
            )
        except InputError:
            return False
        is_word_list = first.startswith(f"{terms[0].text}\t")
        return all(term.labels for term in terms) and not is_word_list

    def _choose(
        self, pool: Pool, terms: Sequence[Term], notes: Notes
    ) -> tuple[list[Question], list[str]]:
        rng = np.random.default_rng(self.seed)
        if not terms:
            if not (questions := pool.questions(self.count, self.reading, rng)):
                raise InputError(
                    f"{self.corpus} leaves nothing to ask about {pool.task.name}: its annotation "
                    "decides everything. Give texts that are not completely annotated."
                )
            return questions, [*notes.lines()]
        questions = pool.about_terms(terms, self.count, rng)
        noun = "word" if pool.task.retokenizes else "term"
        if not self.task and not pool.pipe:
            notes.say(f"The task is taken to be {pool.task.name}. For another, give --task.")
        if not pool.n_found:
            assumed = "" if self.task else f" The task is {pool.task.name}; --task gives another."
            raise InputError(
                f"No {noun} of {self.terms} occurs in {self.corpus}. Check that the list has a "
                f"{noun} a line, spelt as in the text, and its --encoding.{assumed}"
            )
        return questions, [
            *notes.lines(),
            f"The list's {counted(len(terms), noun)} occur{'s' * (len(terms) == 1)} "
            f"{counted(pool.n_found, 'time')}, and "
            f"{pool.n_found - pool.n_open:,} of those are already decided.",
        ]

    def _write(
        self, questions: Sequence[Question], docs: Sequence[Doc], in_doubt: MarksByDoc = ()
    ) -> None:
        texts = {number: docs[number].text for number in {q.doc for q in questions}}
        if (size := sum(len(texts[q.doc]) for q in questions)) > MAX_CHARACTERS:
            raise InputError(
                f"Each question holds its document, so these would take {size:,} characters, and "
                f"the limit is {MAX_CHARACTERS:,}. Divide the documents, or lower --count."
            )
        records = [
            question_record(q, texts[q.doc], docs[q.doc].user_data.get(META, {})) for q in questions
        ]
        records = list(map(with_marks_in_doubt, records, in_doubt)) or records
        if self.format == "jsonl":
            write_text(self.output, "".join(map(question_line, records)))
            return
        tasks = map(question_line, map(question_task, questions, records))
        write_text(self.output.with_suffix(".xml"), labelling_config(questions))
        write_text(self.output, f"[\n{','.join(tasks)}]\n")

    def _next_steps(self, task: Task, questions: Sequence[Question]) -> list[str]:
        """Answers merged into the corpus are not asked for again."""
        files, said = f"{self.corpus} {self.output}", 'Set each answer to "yes" or "no"'
        if self.format == "label-studio":
            files = f"{self.corpus} export.json"
            said = (
                f"In Label Studio, use {self.output.with_suffix('.xml')} as the labelling config, "
                "and import the tasks. Export the answers as JSON"
            )
        elif task.retokenizes and self.terms:
            files = str(self.output)
            said = 'Set each answer to "yes" (exactly this is a word) or "no"'
        elif any(question.takes_labels for question in questions):
            said = 'Set each answer to "yes", "no", a label or "A|B"'
            if any(question.about_span for question in questions):
                said += ', or "none" (in no span). To move a span, add "edges": "its right words"'
        if any(q.traits.is_whole for q in questions) and self.format != "label-studio":
            whole = 'For a whole sentence, list all its spans, as {"its words": "LABEL"}, or "none"'
            said = whole if all(q.traits.is_whole for q in questions) else f"{said}.\n{whole}"
        lines = [
            f"{said}, and then run:",
            f"  python -m spacy partial convert {files} --task {task.name} --output answers.spacy",
        ]
        if any(question.traits.unlocks for question in questions):
            lines.append(f"Ask again about answers.spacy, for the {task.stages[-1].findings}.")
        return lines


def _word_task() -> Task:
    """The task that a list of words with no labels is for."""
    return next(task for task in TASKS.values() if task.retokenizes)


def _is_unanswered(path: Path) -> bool:
    data = path.read_bytes()
    if path.suffix.lower() == ".json":
        tasks = json.loads(data)
        return all(QUESTION in task["data"] and not task.get("annotations") for task in tasks)
    records = [json.loads(line) for line in data.splitlines() if line.strip()]
    return all(record["answer"] is None and not record.get("edges") for record in records)


def _distinct(task: Task, docs: Sequence[Doc]) -> tuple[list[Doc], list[list[Mark]]]:
    """Answers belong to a text, so one that repeats is asked about once, given all its marks."""
    by_text: dict[str, tuple[Doc, list[Mark]]] = {}
    for doc in docs:
        marks = known(task, doc)
        first, earlier = by_text.setdefault(doc.text, (doc, marks))
        if first is not doc:  # complete copies may disagree, and one is enough
            whole = [said for said in (earlier, marks) if any(m.traits.exhaustive for m in said)]
            earlier[:] = whole[0] if whole else dict.fromkeys(earlier + marks)
    return [doc for doc, _ in by_text.values()], [marks for _, marks in by_text.values()]
