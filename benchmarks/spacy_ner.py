"""spaCy's side of `export_speed.py`. It runs in spaCy's own environment.

spacy_ner.py train PREPARED MODEL   its default efficiency NER, until its own patience ends
spacy_ner.py tag PREPARED MODEL     spans for the test sentences' given words, and their time
spacy_ner.py time TEXTS MODEL
"""

import json
import sys
from itertools import groupby
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.cli.train import train as train_pipeline
from spacy.tokens import Doc, DocBin, Span
from timing import latency, seconds


def passages(path, vocab):
    """Ten sentences of a document at a time, as `spacy convert` advises, with their starts."""
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    for _, document in groupby(rows, lambda row: row["document"]):
        sentences = list(document)
        for first in range(0, len(sentences), 10):
            words, spans, starts = [], [], []
            for row in sentences[first : first + 10]:
                starts.append(at := len(words))
                spans += [(at + start, at + end, label) for start, end, label in row["spans"]]
                words += row["words"]
            opens = [index in starts for index in range(len(words))]
            yield Doc(vocab, words, sent_starts=opens), spans


def train(prepared, model):
    model.mkdir(parents=True, exist_ok=True)
    for split in ("train", "dev"):
        docs = DocBin()
        for doc, spans in passages(prepared / f"{split}.jsonl", spacy.blank("en").vocab):
            doc.ents = [Span(doc, *span) for span in spans]
            docs.add(doc)
        docs.to_disk(model / f"{split}.spacy")
    init_config(lang="en", pipeline=["ner"], optimize="efficiency").to_disk(model / "config.cfg")
    paths = {f"paths.{split}": str(model / f"{split}.spacy") for split in ("train", "dev")}
    train_pipeline(model / "config.cfg", model, overrides=paths)


def tag(prepared, model):
    nlp = spacy.load(model / "model-best")
    given, docs = [doc for doc, _ in passages(prepared / "test.jsonl", nlp.vocab)], []
    spent = seconds(docs.extend, nlp.pipe(given, batch_size=32))
    sentences = (sentence for doc in docs for sentence in doc.sents)
    found = [[(e.start - s.start, e.end - s.start, e.label_) for e in s.ents] for s in sentences]
    print(json.dumps({"spans": found, "seconds": spent}))


def time(path, model):
    texts, sentences = json.loads(path.read_text())

    def spans(doc):
        return [(e.text, e.start_char, e.end_char, e.label_) for e in doc.ents]

    def whole(batch):
        nlp = spacy.load(model / "model-best")
        return seconds(lambda: list(map(spans, nlp.pipe(texts, batch_size=batch))))

    nlp = spacy.load(model / "model-best")
    each = latency(lambda sentence: spans(nlp(sentence)), sentences)
    print(json.dumps({"seconds": min(map(whole, (8, 32, 128))), "latency": each}))


if __name__ == "__main__":
    {"train": train, "tag": tag, "time": time}[sys.argv[1]](*map(Path, sys.argv[2:]))
