"""What an answering task reads, how it is scored, and what it answers."""

import re
import string
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import PositiveInt

from unrolled.data import tokenizer
from unrolled.runtime.decoders import AnyDecoded
from unrolled.runtime.predictor import QUOTE, Fields, Record, Request, quoted
from unrolled.settings.base import IntOrAuto
from unrolled.settings.data import TaskSource, format_names
from unrolled.settings.models import WordNetworkModel
from unrolled.settings.tasks import Task
from unrolled.tasks.comparison import Line, compared_answers
from unrolled.tasks.kind import TaskKind
from unrolled.tasks.metric import Metric

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_tokens = lru_cache(1 << 14)(tokenizer.tokenize)  # a context has many questions and epochs


class Answer(NamedTuple):
    text: str
    start: int  # in characters of the context


@dataclass
class Question:
    context: str
    question: str
    answers: list[Answer] = field(default_factory=list)
    document: str = ""

    def __post_init__(self) -> None:
        self.answers = [Answer(*answer) for answer in self.answers]

    @property
    def text(self) -> str:
        return self.context

    @property
    def tokens(self) -> list[tokenizer.Token]:
        return _tokens(self.context)

    @property
    def sentences(self) -> list[list[str]]:
        return [[token.word for token in _tokens(text)] for text in (self.context, self.question)]


class QuestionData(TaskSource):
    format: format_names("answering") = "auto"  # type: ignore[valid-type]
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


def _plain_words(text: str) -> list[str]:
    """In lower case, without ASCII punctuation or English articles."""
    return re.sub(r"\b(an?|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()


def answer_scores(answer: str, references: list[str]) -> dict[str, float]:
    """By SQuAD 1.1's rules (Rajpurkar et al. 2016): from 0 to 1, against the best reference."""
    given, wanted = _plain_words(answer), list(map(_plain_words, references))
    shared = ((Counter(given) & Counter(words)).total() for words in wanted)
    f1 = max(2 * n / max(1, len(given) + len(w)) for n, w in zip(shared, wanted, strict=True))
    return {"f1": f1, "exact_match": float(given in wanted)}


class AnswerMetric(Metric[Question, Answer]):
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
            start, end = tokens[0].start, tokens[-1].end
            answers.append(Answer(question.context[start:end], start))
        return answers


class AnsweringKind(TaskKind[QuestionData, Question, Answer]):
    settings, example, network = Answering, Question, "ReaderNetwork"
    metric, baseline = AnswerMetric, Overlap
    aliases, unit, texts_recur = ("qa",), "Questions", True
    fields, answer = ("context", "question"), {"answer": QUOTE}

    def request(self, record: Fields, data: QuestionData, name: str) -> Request:
        def show(found: list[AnyDecoded]) -> Record:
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
