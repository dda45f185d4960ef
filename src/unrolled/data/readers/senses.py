"""Words tagged with WordNet senses: SemCor's tag files, and the XML of Raganato et al. (2017)."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from unrolled.data.readers.lines import read_lines
from unrolled.data.tokenizer import unescaped
from unrolled.errors import InputError

_TOKEN = re.compile(r"<(wf|punc)\b([^>]*)>(.+)</\1>")
_ATTRIBUTE = re.compile(r'(\w+)=("[^"]*"|\S+)')
_PARTS_OF_SPEECH = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}  # in a sense key


class Instance(NamedTuple):
    start: int
    end: int
    lemma: tuple[str, str]  # with its part of speech
    senses: list[str]  # any of them is right


@dataclass
class Sensed:
    document: str
    words: list[str] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)

    def add(self, phrase: str, lemma: tuple[str, str], senses: list[str]) -> None:
        """A phrase such as ``took_place`` becomes the words that a biLM would have read."""
        start = len(self.words)
        self.words += map(unescaped, phrase.replace("_", " ").split() or [phrase])
        if senses:
            self.instances.append(Instance(start, len(self.words), lemma, senses))


def read_semcor(path: Path) -> list[Sensed]:
    """SGML with a token on each line. It has bare values and a bare ``&``, so it is not XML."""
    sentences: list[Sensed] = []
    closed = True
    for number, line in read_lines(path):
        line = line.strip()
        if re.match(r"</?s\b", line):
            closed = line.startswith("</")
            if not closed:
                sentences.append(Sensed(path.name))
        elif line.startswith(("<wf", "<punc")):
            if closed or not (token := _TOKEN.fullmatch(line)):
                problem = "should be one <wf> or <punc> element, inside an <s>. Get a fresh copy."
                raise InputError(path, number, problem)
            values = {key: value.strip('"') for key, value in _ATTRIBUTE.findall(token[2])}
            lemma, codes = values.get("lemma", "").lower(), values.get("lexsn", "").split(";")
            kind = _PARTS_OF_SPEECH.get(codes[0][:1], "")
            senses = [f"{lemma}%{code}" for code in codes] if kind and lemma else []
            sentences[-1].add(token[3], (lemma, kind), senses)
    if not closed or not sentences:
        raise InputError(path, None, "is not a whole SemCor tag file. Get a fresh copy.")
    return sentences


def read_sense_test(path: Path, key: Path) -> list[Sensed]:
    gold = {cells[0]: cells[1:] for _, line in read_lines(key) if (cells := line.split())}
    try:
        root = ElementTree.fromstring("\n".join(line for _, line in read_lines(path)))
    except ElementTree.ParseError as error:
        problem = f"is not well-formed XML ({error}). Get a fresh copy."
        raise InputError(path, error.position[0], problem) from error
    sentences = []
    for text in root.iter("text"):
        for element in text.iter("sentence"):
            sentences.append(Sensed(text.get("id", "")))
            for token in element:
                senses = gold.get(token.get("id", ""), [])
                if token.tag == "instance" and not senses:
                    problem = f"has no sense for {token.get('id')}. Use the key of {path.name}."
                    raise InputError(key, None, problem)
                lemma = token.get("lemma", "").lower(), token.get("pos", "")
                sentences[-1].add(token.text or "", lemma, senses)
    if not any(sentence.instances for sentence in sentences):
        raise InputError(path, None, "has no <instance> in a <sentence>. Check the file.")
    return sentences
