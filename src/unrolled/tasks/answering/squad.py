"""SQuAD 1.1's JSON: articles, their paragraphs, and questions whose answers are in them."""

from collections import Counter
from hashlib import sha256
from pathlib import Path

from unrolled.data.detect import Head
from unrolled.data.formats import Format
from unrolled.data.readers.lines import read_document
from unrolled.data.readers.records import is_squad, read_records
from unrolled.data.readers.reviewed import Record
from unrolled.errors import InputError
from unrolled.tasks.answering.spec import Answer, Question, QuestionData

_SHAPE = "`data` with `paragraphs`, each with a `context` and `qas` of `question` and `answers`"


def read_squad(path: Path, encoding: str, notes: Counter[str]) -> list[Question]:
    records = Head(path, encoding).records
    if records and _is_row(records[0]):
        return _kept(_from_rows(path, encoding, notes), notes)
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
    return _kept(questions, notes)


def _is_row(record: Record) -> bool:
    """As Hugging Face has it: a question a line."""
    return {"context", "question", "answers"} <= set(record)


def _from_rows(path: Path, encoding: str, notes: Counter[str]) -> list[Question]:
    questions = []
    for number, row in read_records(path, encoding, notes):
        try:
            if isinstance(own := row["answers"], dict):
                pairs = zip(own["text"], own["answer_start"], strict=True)
                row = row | {"answers": [{"text": a, "answer_start": b} for a, b in pairs]}
            document = row.get("title") or sha256(row["context"].encode()).hexdigest()[:12]
            questions.append(_question(row["context"], row, str(document), notes))
        except (AttributeError, KeyError, TypeError) as error:
            shape = "a `context`, a `question`, and `answers` with `text` and `answer_start`"
            raise InputError(path, number, f"should have {shape}. Correct it.") from error
        except ValueError as error:
            raise InputError(path, number, str(error)) from error
    return questions


def _kept(questions: list[Question], notes: Counter[str]) -> list[Question]:
    kept = [question for question in questions if question.answers and all(question.sentences)]
    notes["questions dropped for having no answer or no words"] += len(questions) - len(kept)
    return kept


def _question(context: str, asked: Record, document: str, notes: Counter[str]) -> Question:
    answers = [Answer(answer["text"], answer["answer_start"]) for answer in asked["answers"]]
    for text, start in answers:
        if start < 0 or not text.strip() or not context.startswith(text, start):
            raise ValueError(f"the context does not have {text!r} at {start}. Correct the answer.")
    question = Question(context, asked["question"].strip(), answers, document)
    starts, ends = ({token[side] for token in question.tokens} for side in (1, 2))
    inside = sum(start not in starts or start + len(text) not in ends for text, start in answers)
    notes["answers that start or end inside a word, and are learned as whole words"] += inside
    return question


SQUAD = Format[QuestionData, Question](
    lambda path, dataset, notes: read_squad(path, dataset.settings.encoding, notes),
    signature=lambda head: head.json and any(is_squad(r) or _is_row(r) for r in head.records[:1]),
)
