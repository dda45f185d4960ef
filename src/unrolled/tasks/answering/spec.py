"""What an answering task reads, how it is scored, and what it answers."""

from collections import Counter
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from unrolled.data.dataset import Dataset
from unrolled.data.detect import Head
from unrolled.data.readers.records import is_squad
from unrolled.runtime.answers import QUOTE, Found, Record, Request, quoted
from unrolled.settings.base import IntOrAuto
from unrolled.settings.data import TaskSource
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Task
from unrolled.tasks.answering.example import Answer, Question
from unrolled.tasks.answering.scores import answer_scores
from unrolled.tasks.answering.squad import is_row, read_squad
from unrolled.tasks.comparison import Line, compared_answers
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric


class QuestionData(TaskSource):
    format: Literal["auto", "squad"] = "auto"
    """How the labelled files are laid out. `auto` detects it. See docs/data.md#your-own-files."""


class ReaderModel(WordNetworkModel):
    hidden: IntOrAuto = 64
    projection: PositiveInt | None = 128
    max_answer: PositiveInt = 15
    """The most words in a predicted answer."""


class Answering(Task):
    kind: Literal["answering"]
    data: QuestionData
    metric: Literal["f1", "exact_match"] = "f1"
    """The score that chooses the best weights and leads the table. See docs/models.md#scores."""
    model: ReaderModel = ReaderModel()


class AnswerMetric(Metric):
    metrics = ("f1", "exact_match")
    notes = ("f1 and exact_match follow SQuAD 1.1's official rules.",)

    def count(self, metric: str, example: Question, predicted: Answer) -> list[float]:
        return [answer_scores(predicted.text, [a.text for a in example.answers])[metric], 1]


class Overlap:
    """Answers with three words that the question lacks, where most of its words are close by."""

    system: ClassVar[str] = "overlap"

    def __init__(self, train: list[Question]) -> None:
        """It learns nothing."""

    def predict(self, questions: list[Question]) -> list[Answer]:
        answers = []
        for question in questions:
            context, asked = ([word.lower() for word in words] for words in question.sentences)
            counts = Counter(context)
            cues = np.array([(word in asked) / counts[word] for word in context])
            near, inside = (np.convolve(cues, np.ones(n), "full") for n in (23, 3))
            first = int((near[12:][: len(cues)] - 3 * inside[2:]).argmax())
            tokens = question.tokens[first : first + 3]
            answers.append(
                Answer(question.context[tokens[0].start : tokens[-1].end], tokens[0].start)
            )
        return answers


class AnsweringKind(TaskKind):
    settings, example, network = Answering, Question, "ReaderNetwork"
    metric, baseline = AnswerMetric, Overlap
    aliases, unit, texts_recur = ("qa",), "Questions", True
    fields, answer = ("context", "question"), {"answer": QUOTE}

    def recognises(self, head: Head) -> bool:
        return head.json and any(is_squad(one) or is_row(one) for one in head.records[:1])

    def read(
        self, path: Path, dataset: Dataset[QuestionData], notes: Counter[str]
    ) -> list[Question]:
        return read_squad(path, dataset.settings.encoding, notes)

    def request(self, record: dict[str, str], data: Any, name: str) -> Request:
        def show(found: Found) -> Record:
            text, start = found[0][0]
            return {"answer": quoted(record["context"], start, start + len(text))}

        return [Question(record["context"], record["question"])], show

    def shown(self, example: Question) -> str:
        return f"{example.question} → {example.answers[0].text}"

    def compared(self, row: Record) -> list[Line]:
        answers, found = [text for text, _ in row["answers"]], row["predicted"][0]
        same = bool(answer_scores(found, answers)["exact_match"])
        return compared_answers({"question": row["question"].split()}, answers[0], found, same)


KIND = AnsweringKind()
