"""SQuAD 1.1's JSON: articles, their paragraphs, and questions whose answers are in them."""

from collections import Counter
from pathlib import Path
from typing import Any

from unrolled.data.readers.lines import read_document
from unrolled.errors import InputError
from unrolled.tasks.answering.example import Answer, Question

_SHAPE = "`data` with `paragraphs`, each with a `context` and `qas` of `question` and `answers`"


def read_squad(path: Path, encoding: str, notes: Counter[str]) -> list[Question]:
    content, questions, place = read_document(path, encoding), list[Question](), "the file"
    try:
        for number, article in enumerate(content["data"], 1):
            place = f"article {number}"
            for paragraph in article["paragraphs"]:
                for asked in paragraph["qas"]:
                    place = f"question {asked.get('id', len(questions) + 1)}"
                    document = f"{path.name}#{number}"
                    questions.append(_question(paragraph["context"], asked, document, notes))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(path, None, f"should have {_SHAPE}. Correct {place} ({error}).") from error
    except ValueError as error:
        raise InputError(path, None, f"{place}: {error}") from error
    kept = [question for question in questions if question.answers and all(question.sentences)]
    notes["questions dropped for having no answer or no words"] += len(questions) - len(kept)
    return kept


def _question(context: str, asked: dict[str, Any], document: str, notes: Counter[str]) -> Question:
    answers = [Answer(answer["text"], answer["answer_start"]) for answer in asked["answers"]]
    for text, start in answers:
        if start < 0 or not text.strip() or not context.startswith(text, start):
            raise ValueError(f"the context does not have {text!r} at {start}. Correct the answer.")
    question = Question(context, asked["question"].strip(), answers, document)
    starts, ends = ({token[side] for token in question.tokens} for side in (1, 2))
    inside = sum(start not in starts or start + len(text) not in ends for text, start in answers)
    notes["answers that start or end inside a word, and are learned as whole words"] += inside
    return question
