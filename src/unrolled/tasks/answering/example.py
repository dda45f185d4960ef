"""An example of question answering."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from unrolled.data import tokenizer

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
