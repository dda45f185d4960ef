"""The asking study's exported student against spaCy and its teacher, on one core.

The taggers have a tenth of CoNLL-2003's labels. Their speed is from raw text to spans with offsets,
on the last file of Reuters-21578, where each text is ten paragraphs. No paragraph comes twice, and
each pass starts from a newly loaded model, so every distinct word is new once. Each side has three
passes and keeps its best; spaCy's have three batch sizes. F1 is on the given words of CoNLL-2003's
test set.

How often a student asks its teacher depends on the text. So that curve has both its scores and its
speeds from the given words of the test set, as the mean of the study's three seeds.

spaCy needs its own environment, and is trained at the first run on the labels of the first seed.
If the teach study has been trained, its banking77 student is timed too.

    python3 -m venv ../spacy && ../spacy/bin/pip install spacy
    make STUDY=studies/asking.yaml
    python benchmarks/export_speed.py ../spacy/bin/python
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from timing import latency, seconds
from tokenizers import Tokenizer

import unrolled
from unrolled.data import tokenizer
from unrolled.data.batching import sorted_batches
from unrolled.data.readers.text import read_paragraphs
from unrolled.data.tags import WordSpan
from unrolled.export.stages import Export
from unrolled.export.write import export_model
from unrolled.runtime.exported import load_export
from unrolled.runtime.predictor import Predictor
from unrolled.scoring.results import Results, seed_folder
from unrolled.storage import read_jsonl, visible_files, write_jsonl
from unrolled.tasks.kind import metric_of
from unrolled.tasks.picking import fraction_of
from unrolled.tasks.task_data import TaskData

RESULTS, PREPARED = Path("results/asking"), Path("data/prepared/asking/tasks")
TEACH = Path("results/teach")
SPACY = Path("results/.cache/spacy-ner-tenth")
SHARES = (0, 0.1, 0.2, 0.25, 0.3, 0.5)


class Timed:
    """An ONNX Runtime session that adds up its time."""

    def __init__(self, session: Any) -> None:
        self.session, self.seconds = session, 0.0

    def run(self, *arguments: Any) -> Any:
        started = time.process_time()
        found = self.session.run(*arguments)
        self.seconds += time.process_time() - started
        return found


def size(folder: Path) -> str:
    """Of all that a model needs, without the predictions that a study keeps beside it."""
    kept = (
        f
        for f in visible_files(folder)
        if f.suffix != ".jsonl" and not {"models", "runs", "seed2", "seed3"} & set(f.parts)
    )
    return f"{sum(file.stat().st_size for file in kept) / 1e6:.1f} MB"


def best_pass(folder: Path, texts: list[str]) -> float:
    return min(seconds(unrolled.load(folder).predict, texts) for _ in range(3))


def score(folder: Path, test: list[Any], kind: str, metric: str) -> float:
    return metric_of(kind, test, metric).score(unrolled.load(folder)._predictor.predict(test))


def stored_score(folder: Path, metric: str) -> float:
    return next(
        s.value for s in Results.load(folder).scores if (s.split, s.metric) == ("test", metric)
    )


def tagging(scratch: Path, spacy_python: str) -> None:
    def spacy(*arguments: Any) -> Any:
        return subprocess.check_output([spacy_python, "benchmarks/spacy_ner.py", *arguments, SPACY])

    def words(texts: list[str]) -> int:
        return sum(len(tokenizer.words(text)) for text in texts)

    news = read_paragraphs(Path("data/raw/asking/reuters21578/reut2-021.sgm"), "latin-1")
    paragraphs = list(dict.fromkeys(" ".join(own.split()) for own in news))
    texts = ["\n\n".join(paragraphs[at : at + 10]) for at in range(0, len(paragraphs), 10)]
    sentences = [own[a:b] for own in paragraphs for a, b in tokenizer.sentences(own)][:1000]
    distinct = len({word for text in texts for word in tokenizer.words(text)})
    print(f"{words(texts):,} words, {distinct:,} of them distinct")
    (scratch / "texts.json").write_text(json.dumps([texts, sentences]))
    if not (SPACY / "model-best").exists():
        for split in ("train", "dev"):
            tenth = fraction_of(read_jsonl(PREPARED / f"ner/{split}.jsonl"), 0.1, 1)
            write_jsonl(scratch / f"{split}.jsonl", tenth)
        spacy("train", scratch)
    test, tagged = (
        TaskData(PREPARED / "ner").examples("test"),
        json.loads(spacy("tag", PREPARED / "ner")),
    )
    f1 = metric_of("tagging", test, "f1").score(
        [[WordSpan(*s) for s in own] for own in tagged["spans"]]
    )
    theirs = json.loads(spacy("time", scratch / "texts.json"))
    rival = words(texts) / theirs["seconds"]
    print(
        f"spaCy: F1 {f1:.2f}, {size(SPACY / 'model-best')}, {rival:,.0f} words/s, "
        f"{1000 * theirs['latency']:.2f} ms a sentence"
    )
    student = RESULTS / "students/student"
    for name, int8 in (("float32", False), ("int8", True)):
        export_model(student, scratch / name, Export(int8=int8), [])
    for folder in (scratch / "int8", scratch / "float32", student):
        rate = words(texts) / best_pass(folder, texts)
        each = latency(unrolled.load(folder).predict, sentences)
        print(
            f"{folder.name}: F1 {score(folder, test, 'tagging', 'f1'):.2f}, {size(folder)}, "
            f"{rate:,.0f} words/s ({rate / rival:.1f} times spaCy), "
            f"{1000 * each:.2f} ms a sentence ({each / theirs['latency']:.2f} of spaCy's)"
        )
    scorer = (model := unrolled.load(scratch / "int8"))._predictor.scorer
    graphs = scorer.words, scorer.sentences = Timed(scorer.words), Timed(scorer.sentences)
    whole = seconds(model.predict, texts)
    print(f"outside the network: {1 - sum(graph.seconds for graph in graphs) / whole:.0%}")
    asking(scratch / "asking", student, test, (f1, tagged["seconds"]))


def asking(export: Path, student: Path, test: list[Any], spacy: tuple[float, float]) -> None:
    runs: dict[str, list[tuple[float, float]]] = defaultdict(list, {"spaCy": [spacy]})

    def add(name: str, predictor: Predictor) -> None:
        started = time.process_time()
        predicted, spent = predictor.predict(test), time.process_time() - started
        runs[name].append((metric_of("tagging", test, "f1").score(predicted), spent))

    for seed in (1, 2, 3):
        export_model(seed_folder(student, seed), export, Export(int8=True, with_teacher=True), [])
        for share in SHARES:
            add(f"share {share:g}", predictor := load_export(export, teacher_share=share))
        add("teacher", replace(predictor, **predictor.scorer.teacher._asdict()))
    words = sum(len(sentence.words) for sentence in test)
    rates = {name: words / fmean(spent for _, spent in own) for name, own in runs.items()}
    print(f"\nWith its teacher: {size(export)}. On the {words:,} words of test:")
    for name, own in runs.items():
        print(
            f"{name}: F1 {fmean(f1 for f1, _ in own):.2f}, {rates[name]:,.0f} words/s "
            f"({rates[name] / rates['teacher']:.1f} times the teacher)"
        )
    print()


def published_minilm(texts: list[str], file: str) -> float:
    """Seconds from texts to pooled vectors. The teacher's head is left out, in its favour."""
    options, name = onnxruntime.SessionOptions(), "Xenova/all-MiniLM-L6-v2"
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(name, f"onnx/{file}"), options)
    pieces = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    pieces.no_padding()

    def vectors(tokens: int) -> None:
        ids = [pieces.encode(text).ids for text in texts]
        for batch in sorted_batches(list(map(len, ids)), tokens):
            rows = np.array([ids[i] + [0] * (len(ids[batch[-1]]) - len(ids[i])) for i in batch])
            given = {"input_ids": rows, "attention_mask": np.sign(rows), "token_type_ids": 0 * rows}
            (session.run(None, given)[0] * np.sign(rows)[..., None]).sum(1)

    return min(seconds(vectors, tokens) for tokens in (128, 512, 2048))


def classifying(scratch: Path) -> None:
    test = TaskData(Path("data/prepared/teach/tasks/intents")).examples("test")
    texts = [one.text for one in test]
    export_model(TEACH / "students/intents-student-1", scratch / "intents", Export(int8=True), [])
    ours = best_pass(scratch / "intents", texts)
    accuracy = score(scratch / "intents", test, "classification", "accuracy")
    print(f"banking77 student, int8: accuracy {accuracy:.2f}, {len(texts) / ours:,.0f} texts/s")
    print(f"its teacher: {stored_score(TEACH / 'variants/intents-teacher-1', 'accuracy'):.2f}")
    for file in ("model.onnx", "model_quantized.onnx"):
        theirs = published_minilm(texts, file)
        print(f"MiniLM, {file}: {len(texts) / theirs:,.0f} texts/s ({theirs / ours:.1f} times)")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        tagging(Path(folder), sys.argv[1])
        if (TEACH / "students/intents-student-1").exists():
            classifying(Path(folder))
